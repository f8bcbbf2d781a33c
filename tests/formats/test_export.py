import json
import subprocess
from pathlib import Path
from shutil import which
from xml.etree import ElementTree

import numpy as np
import pytest
from footage import HEIGHT, WIDTH, picture, run, true_box, write_clip
from PIL import Image

from followspot import Box, InputError, Row, State, export, open_video, read_tracks
from followspot.formats import FORMATS
from followspot.targets.curves import interpolated

NAMES = ["=1+1", '<b>&"/../é']
COUNT = 20
LOST, ABSENT = range(5, 8), range(12, 15)
CONSUMERS = Path(__file__).parents[2] / ".venv-consumers" / "bin" / "python"


def row_of(frame, name):
    state = State.GIVEN if frame == 0 else State.TRACKED
    if name == NAMES[0]:
        state = State.LOST if frame in LOST else State.ABSENT if frame in ABSENT else state
    x, y, w, h = true_box(frame)
    box = Box(x + 0.25, y - 20 * NAMES.index(name), w + frame, h)
    return Row(frame, frame / 25, name, None if state == "absent" else box, 1.0 if frame == 0 else 0.75, state)


ROWS = [row_of(frame, name) for frame in range(COUNT) for name in NAMES]
FOUND = [[row.frame, NAMES.index(row.id), *row.box] for row in ROWS if row.state in ("given", "tracked")]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", COUNT)


@pytest.fixture(scope="module")
def read_back(clip, tmp_path_factory):
    """What the real consumers make of each format, as rows of frame, target, x, y, w, h."""
    if not CONSUMERS.exists():
        pytest.skip("needs .venv-consumers, made from tests/environments/consumers.txt")
    folder = tmp_path_factory.mktemp("exports")
    for name in "csv", "mot", "cvat", "coco", "yolo":
        export(ROWS, folder / f"{name}{FORMATS[name].suffix}", name, video=clip)
    (folder / "images").mkdir()
    for frame in range(COUNT):
        Image.fromarray(picture(frame)).save(folder / "images" / f"frame_{frame:06d}.jpg")
    script = Path(__file__).with_name("consumers.py")
    done = subprocess.run([CONSUMERS, script, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "read.json").read_text())


@pytest.mark.parametrize("consumer", ["motmetrics", "datumaro", "pycocotools", "yolo", "detections"])
def test_the_real_consumer_reads_the_same_boxes(read_back, consumer):
    assert np.array(sorted(read_back[consumer])) == pytest.approx(np.array(FOUND), abs=0.001)


def test_the_real_consumers_read_the_same_names(read_back):
    assert read_back["names"] == dict.fromkeys(["datumaro", "pycocotools", "yolo", "detections"], NAMES)


@pytest.mark.skipif(not which("melt"), reason="needs melt")
def test_melt_puts_a_layer_on_the_box(clip, tmp_path):
    export(ROWS, tmp_path / "keys.txt", "mlt", targets=NAMES[:1], thin=1)
    (tmp_path / "profile").write_text(
        f"width={WIDTH}\nheight={HEIGHT}\nframe_rate_num=25\nframe_rate_den=1\nprogressive=1\nsample_aspect_num=1\n"
        f"sample_aspect_den=1\ndisplay_aspect_num={WIDTH}\ndisplay_aspect_den={HEIGHT}\ncolorspace=601\n"
        "description=melt crashes without one\n"
    )
    keys = (tmp_path / "keys.txt").read_text().strip()
    layer = ["color:white", f"out={COUNT - 1}", "-attach", "affine", "background=color:black", "transition.distort=1"]
    consumer = ["-consumer", f"avformat:{tmp_path / 'out.mkv'}", "vcodec=ffv1", "an=1"]
    arguments = ["melt", "-silent", "-profile", tmp_path / "profile", *layer, f"transition.rect={keys}", *consumer]
    subprocess.run(arguments, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    frames = list(open_video(tmp_path / "out.mkv").frames())
    assert len(frames) == COUNT
    for frame in frames:
        held = next((gap.start - 1 for gap in (LOST, ABSENT) if frame.index in gap), frame.index)
        shown = Image.fromarray(np.asarray(frame)[..., 1] > 127).getbbox()
        assert shown == pytest.approx(row_of(held, NAMES[0]).box.corners, abs=2)


def test_after_effects(clip, tmp_path):
    export(ROWS, tmp_path / "keys.txt", "after-effects", video=clip, targets=NAMES[:1])
    head, settings, position, scale, end = (tmp_path / "keys.txt").read_bytes().decode().split("\r\n\r\n")
    assert (head, end) == ("Adobe After Effects 6.0 Keyframe Data", "End of Keyframe Data\r\n")
    assert settings.startswith("\tUnits Per Second\t25.000\r\n\tSource Width\t192\r\n\tSource Height\t128\r\n")
    found = [row for row in FOUND if row[1] == 0]
    centres = [[frame, x + w / 2, y + h / 2, 0] for frame, _, x, y, w, h in found]
    assert np.loadtxt(position.splitlines()[2:]).tolist() == centres
    assert np.loadtxt(scale.splitlines()[2:]).tolist() == [[row[0], row[4] / 32 * 100, 100, 100] for row in found]


def test_keyframes_count_in_the_projects_rate(tmp_path):
    rows = [Row(n, time, "a", Box(10 * n, 0, 5, 5), 1, State.TRACKED) for n, time in enumerate([0, 0.1, 0.4])]
    export(rows, tmp_path / "keys.txt", "mlt", rate=10)
    assert (tmp_path / "keys.txt").read_text() == "0=0 0 5 5 1;1=10 0 5 5 1;2=10 0 5 5 1;3=10 0 5 5 1;4=20 0 5 5 1\n"


def test_json_has_every_row(clip, tmp_path):
    export(ROWS, tmp_path / "a.json", video=clip)
    text = (tmp_path / "a.json").read_text()
    assert "<" not in text
    assert json.loads(text)["video"] == {"width": WIDTH, "height": HEIGHT, "fps": 25, "frames": COUNT}
    for target in json.loads(text)["targets"]:
        rows = [Row(**{**row, "box": row["box"] and Box(*row["box"])}, id=target["id"]) for row in target["rows"]]
        assert rows == [row for row in ROWS if row.id == target["id"]]


@pytest.mark.parametrize("suffix", [".csv", ".json", ".txt", ".dat", ""])
@pytest.mark.parametrize("name", ["csv", "json"])
def test_our_own_formats_read_back_whole_under_any_name(tmp_path, name, suffix):
    export(ROWS, tmp_path / f"a{suffix}", name)
    tracks = read_tracks(tmp_path / f"a{suffix}")
    assert list(tracks.rows()) == ROWS
    assert [(list(target.boxes), target.absent) for target in tracks.targets] == [([0], (ABSENT,)), ([0], ())]


def test_the_documented_json_opens(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    (tmp_path / "a.json").write_text(page.split("```json")[1].split("```")[0])
    assert list(read_tracks(tmp_path / "a.json").rows()) == [Row(0, 0, "cat", (120, 80, 40, 90), 1, State.GIVEN)]


def test_tracks_as_json_serve_the_other_commands(clip, tmp_path):
    run("track", clip, "--box=cat=80,56,32,32", "-o", tracks := tmp_path / "a.json")
    run("render", clip, tracks, "-o", tmp_path / "a.png")
    run("track", clip, "--boxes", tracks, "-o", tmp_path / "a.csv")
    assert list(read_tracks(tmp_path / "a.csv").rows()) == list(read_tracks(tracks).rows())
    with pytest.raises(InputError, match="names no video"):
        run("track", tracks)


@pytest.mark.parametrize("name", ["cvat", "mot"])
def test_an_export_reads_back_and_lost_never_turns_into_absent(clip, tmp_path, name):
    export(ROWS, path := tmp_path / f"a{FORMATS[name].suffix}", name, video=clip)
    tracks = read_tracks(path)
    names = NAMES if name == "cvat" else ["1", "2"]
    assert [[row.frame, names.index(row.id), *row.box] for row in tracks.rows()] == FOUND
    assert tracks.targets[0].absent == ((ABSENT,) if name == "cvat" else ())


def wandering(seed, count=300):
    random = np.random.default_rng(seed)
    boxes = (np.cumsum(random.normal(0, 0.4, (count, 4)), 0) + 60).round(2)
    states = [State.GIVEN if frame in (0, 111) else State.TRACKED for frame in range(count)]
    return boxes, [Row(n, None, "a", Box(*box), 1, states[n]) for n, box in enumerate(boxes.tolist())]


@pytest.mark.parametrize("seed", range(6))
def test_thinned_keys_stay_within_the_stated_error(tmp_path, seed):
    boxes, rows = wandering(seed)
    error = 1 + seed / 2
    export(rows, tmp_path / "a.txt", "mlt", thin=error)
    export(rows, tmp_path / "a.xml", thin=error, video=[picture(0)] * len(rows))
    mlt = np.loadtxt((tmp_path / "a.txt").read_text().replace("=", " ").split(";"))[:, :5]
    cvat = np.array([[frame, *box] for frame, box in read_tracks(tmp_path / "a.xml").targets[0].boxes.items()])
    for keys in mlt, cvat:
        misses = interpolated(np.arange(len(boxes)), keys[:, 0], keys[:, 1:]) - boxes
        assert np.abs([*misses.T, *(misses[:, :2] + misses[:, 2:]).T]).max() <= error + 1e-9
        assert 111 in keys[:, 0]
        assert len(keys) < len(boxes) / 2


def test_smoothing_removes_jitter_but_keeps_given_boxes_and_steady_motion(tmp_path):
    line = np.array([[2.0 * frame, 5, 30, 40] for frame in range(100)])
    noisy = line + np.random.default_rng(0).normal(0, 1, line.shape)
    for boxes, most in (line, 0.01), (noisy, 0.5):
        states = [State.GIVEN if frame == 40 else State.TRACKED for frame in range(100)]
        rows = [Row(frame, None, "a", Box(*box), 1, states[frame]) for frame, box in enumerate(boxes.tolist())]
        export(rows, tmp_path / "a.csv", smooth=3, overwrite=True)
        smooth = read_tracks(tmp_path / "a.csv").tracks[0].boxes
        assert np.abs(smooth - line).mean() < most
        assert smooth[40].tolist() == boxes[40].tolist()


def test_yolo_tells_absent_from_lost_and_replaces_only_its_own_folder(clip, tmp_path):
    labels = tmp_path / "labels"
    export(ROWS, labels, "yolo", video=clip, label="cat")
    with pytest.raises(InputError, match="`overwrite`"):
        export(ROWS, labels, "yolo", video=clip)
    export(ROWS, labels, "yolo", video=clip, targets=NAMES[:1], overwrite=True)
    assert not (labels / f"frame_{LOST[0]:06d}.txt").exists()
    assert (labels / f"frame_{ABSENT[0]:06d}.txt").read_text() == ""
    (labels / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        export(ROWS, labels, "yolo", video=clip, overwrite=True)
    assert list(tmp_path.iterdir()) == [labels]


def test_the_commands(clip, tmp_path, capfd):
    run("track", clip, "--box=cat=80,56,32,32", "-o", tmp_path / "a.xml")
    assert len(ElementTree.parse(tmp_path / "a.xml").findall("track[@label='cat']/box")) == COUNT
    run("export", tmp_path / "a.xml", "--format=mot")
    assert capfd.readouterr().out.startswith("1,1,81,57,32,32,1.000,-1,-1,-1\n2,1,")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--format=nope"], "choose from csv, json, jsonl, mot"),
        ([], "choose a format"),
        (["--format=coco"], "--video"),
        (["--format=mlt"], "choose it with --target from"),
        (["--format=mot", "--target=dog"], "unknown target 'dog'"),
        (["--format=mot", "--thin=2"], "for the formats cvat, mlt, after-effects"),
        (["--format=mot", "--smooth=nan"], "from 0 to 1000"),
        (["--format=csv", "-o", "in.csv"], "replace the input"),
        (["--format=coco", "--video=short.png"], "from another video"),
    ],
)
def test_a_refused_export_leaves_every_file_alone(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    export(ROWS, "in.csv")
    Image.fromarray(picture(0)).save("short.png")
    Path("out.txt").write_text("older")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(InputError, match=message):
        run("export", "in.csv", "-o", "out.txt", "--overwrite", *flags)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
