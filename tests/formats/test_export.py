import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from footage import HEIGHT, WIDTH, picture, run, texture, true_box, write_clip
from PIL import Image

from followspot import Box, InputError, Row, State, export, read_tracks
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
    for name in "coco", "yolo":
        export(ROWS, folder / f"{name}-dataset", name, video=clip, dataset=True, every=2)
    export(ROWS, folder / "ovals.json", "coco", video=clip, shape="oval")
    (folder / "images").mkdir()
    for frame in range(COUNT):
        Image.fromarray(picture(frame)).save(folder / "images" / f"frame_{frame:06d}.jpg")
    script = Path(__file__).with_name("consumers.py")
    done = subprocess.run([CONSUMERS, script, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "read.json").read_text())


@pytest.mark.parametrize("consumer", ["motmetrics", "datumaro", "pycocotools", "yolo", "detections"])
def test_the_real_consumer_reads_the_same_boxes(read_back, consumer):
    is_for_training = consumer in ("pycocotools", "yolo")
    expected = [row for row in FOUND if not (is_for_training and row[0] in LOST)]
    assert np.array(sorted(read_back[consumer])) == pytest.approx(np.array(expected), abs=0.001)


@pytest.mark.parametrize("name", ["coco", "yolo"])
def test_datumaro_reads_a_dataset_with_its_images(read_back, name):
    parts = {"train": [0, 2, 4, 8, 10, 12, 14], "val": [16, 18]}
    expected = [[part, frame, HEIGHT, WIDTH, 2 - (frame in ABSENT)] for part in parts for frame in parts[part]]
    assert sorted(read_back[f"{name} dataset"]) == expected


def test_pycocotools_makes_masks_of_the_polygons(read_back):
    masks, stated = np.array(read_back["areas"]).T
    assert masks == pytest.approx(stated, rel=0.04)


def test_the_real_consumers_read_the_same_names(read_back):
    assert read_back["names"] == dict.fromkeys(["datumaro", "pycocotools", "yolo", "detections"], NAMES)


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


@pytest.mark.parametrize("name", ["coco", "yolo"])
def test_a_frame_with_a_doubtful_target_is_no_example(clip, tmp_path, name, capfd):
    rows = [row._replace(confidence=0.5) if (row.frame, row.id) == (1, NAMES[1]) else row for row in ROWS]
    export([row for row in rows if (row.frame, row.id) not in ((3, NAMES[0]), (19, NAMES[1]))], tmp_path / "a.csv")
    run("export", tmp_path / "a.csv", "--video", clip, "--format", name, "-o", tmp_path / "out")
    kept = [frame for frame in range(COUNT) if frame not in (1, 3, 19, *LOST)]
    if name == "yolo":
        assert sorted(int(file.stem[-6:]) for file in (tmp_path / "out").glob("frame*")) == kept
    else:
        images = json.loads((tmp_path / "out").read_text())["images"]
        assert [(image["frame_id"], image["frame_index"]) for image in images] == list(enumerate(kept))
    *_, left_out, first, second = capfd.readouterr().err.splitlines()
    assert "6 of 20 frames" in left_out and first.endswith("frames 5-7") and second.endswith("frames 1")


def test_a_dataset_is_split_by_stretches_and_replaces_only_itself(tmp_path):
    frames = [np.full((8, 8, 3), frame // 12, np.uint8) for frame in range(3000)]
    rows = [Row(frame, None, "no: é", Box(-2, 2, 6, 4), 1, State.TRACKED) for frame in range(3000)]
    options = {"video": frames, "dataset": True, "every": 30, "split": 0.25, "overwrite": True}
    export(rows, folder := tmp_path / "data", "yolo", **options)
    held = sorted(int(file.stem[-6:]) // 30 for file in (folder / "images" / "val").iterdir())
    assert held == [place for place in range(100) if place % 20 >= 15]
    assert np.asarray(Image.open(folder / "images/train/frame_000600.jpg")).mean() == pytest.approx(50, abs=1)
    assert (folder / "labels/train/frame_000600.txt").read_text() == "0 0.250000 0.500000 0.500000 0.500000\n"
    assert (folder / "data.yaml").read_text("utf-8").endswith('nc: 1\nnames: ["no: é"]\n')
    (folder / "labels" / "train.cache").touch()
    export(rows, folder, "yolo", **options)
    (folder / "images" / "train" / "mine.jpg").touch()
    with pytest.raises(InputError, match="other files"):
        export(rows, folder, "yolo", **options)


def test_smoothing_stops_at_a_cut(tmp_path):
    frames = [texture(seed, WIDTH, HEIGHT, 30) for seed in (1, 2) for _ in range(10)]
    rows = [Row(frame, None, "a", Box(10 + frame // 10 * 90, 9, 20, 20), 1, State.TRACKED) for frame in range(20)]
    export(rows, tmp_path / "a.csv", video=frames, smooth=3)
    assert list(read_tracks(tmp_path / "a.csv").rows()) == rows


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
        (["--format=mlt", "--scale=one"], "for the formats after-effects, fusion, nuke"),
        (["--format=nuke", "--scale=two"], "choose from one, both, none"),
        (["--format=coco", "--every=0"], "--every must be a whole number"),
        (["--format=coco", "--split=0.1"], "ask for one with --dataset"),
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
