"""Keys for editing programs, read back by the real program where there is one."""

import json
import re
import subprocess
from shutil import which
from xml.etree import ElementTree

import numpy as np
import pytest
from footage import HEIGHT, WIDTH, run, true_box, write_clip
from PIL import Image

from followspot import Box, InputError, Row, State, export, open_video

NAME = "\"'}]\\ [exit] <Zoë>"
COUNT, FIRST, LOST = 22, 3, range(8, 12)


def box_on(frame):
    x, y, w, h = true_box(frame)
    return Box(x + 0.25, y, w + frame, h)


def held_box(frame):
    return box_on(LOST.start - 1 if frame in LOST else max(frame, FIRST))


ROWS = [Row(n, n / 25, NAME, box_on(n), 1, State.LOST if n in LOST else State.TRACKED) for n in range(FIRST, COUNT)]
FOUND = [row for row in ROWS if row.state == "tracked"]
CENTRES = np.array([held_box(frame).centre for frame in range(COUNT)])
WIDTHS = np.array([held_box(frame).w / box_on(FIRST).w for frame in range(COUNT)])


def needs(program):
    return pytest.mark.skipif(not which(program), reason=f"needs {program}")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's <é>")
    return write_clip(folder / "clip.mp4", COUNT, draw=lambda _: np.zeros((HEIGHT, WIDTH, 3), np.uint8))


def melted(tmp_path, *arguments):
    """The bounds of what is bright on each frame."""
    consumer = ["-consumer", f"avformat:{tmp_path / 'out.mkv'}", "vcodec=ffv1", "an=1"]
    subprocess.run(
        ["melt", "-silent", *arguments, *consumer], check=True, capture_output=True, stdin=subprocess.DEVNULL
    )
    frames = open_video(tmp_path / "out.mkv").frames()
    return [Image.fromarray(np.asarray(frame)[..., 1] > 127).getbbox() for frame in frames]


@needs("melt")
def test_melt_puts_a_layer_on_the_box(tmp_path):
    export(ROWS, tmp_path / "keys.txt", "mlt", thin=1)
    (tmp_path / "profile").write_text(
        f"width={WIDTH}\nheight={HEIGHT}\nframe_rate_num=25\nframe_rate_den=1\nprogressive=1\nsample_aspect_num=1\n"
        f"sample_aspect_den=1\ndisplay_aspect_num={WIDTH}\ndisplay_aspect_den={HEIGHT}\ncolorspace=601\n"
        "description=melt crashes without one\n"
    )
    keys = (tmp_path / "keys.txt").read_text().strip()
    assert keys.startswith("0|=")  # or Kdenlive would move the track to the clip's start
    layer = ["color:white", f"out={COUNT - 1}", "-attach", "affine", "background=color:black", "transition.distort=1"]
    shown = melted(tmp_path, "-profile", tmp_path / "profile", *layer, f"transition.rect={keys}")
    assert np.array(shown) == pytest.approx(np.array([held_box(frame).corners for frame in range(COUNT)]), abs=2)


def test_shotcut_gets_smooth_keys_five_frames_apart_from_the_start(clip, tmp_path):
    export(ROWS, tmp_path / "a.mlt", video=clip)
    tracker = {each.get("name"): each.text for each in ElementTree.parse(tmp_path / "a.mlt").find(".//filter")}
    assert (tracker["mlt_service"], tracker["shotcut:motionTracker.name"]) == ("opencv.tracker", NAME)
    boxes = [np.array(key.split("~=")[1].split(), float)[:4] for key in tracker["results"].split(";")]
    assert np.array(boxes) == pytest.approx(np.array([held_box(min(5 * n, COUNT - 1)) for n in range(6)]), abs=0.5)


@needs("melt")
def test_melt_plays_the_shotcut_project_with_its_tracker(clip, tmp_path):
    export(ROWS, project := tmp_path / "a.mlt", video=clip)
    assert melted(tmp_path, project) == [None] * COUNT
    project.write_text(project.read_text("utf-8").replace('"shape_width">0', '"shape_width">1'), "utf-8")
    expected = [held_box(frame).corners for frame in range(0, COUNT, 5)]
    assert np.array(melted(tmp_path, project)[::5]) == pytest.approx(np.array(expected), abs=1.5)


def test_keyframes_count_in_the_projects_rate(tmp_path):
    rows = [Row(n, time, "a", Box(10 * n, 0, 5, 5), 1, State.TRACKED) for n, time in enumerate([0, 0.1, 0.4])]
    export(rows, tmp_path / "keys.txt", "mlt", rate=10)
    assert (tmp_path / "keys.txt").read_text() == "0=0 0 5 5 1;1=10 0 5 5 1;2=10 0 5 5 1;3=10 0 5 5 1;4=20 0 5 5 1\n"


def test_a_variable_rate_is_counted_as_ffmpeg_guesses_it(shared_data, tmp_path):
    rows = [Row(frame, None, "a", Box(frame, 0, 5, 5), 1, State.TRACKED) for frame in range(160)]
    export(rows, tmp_path / "keys.txt", "mlt", video=shared_data / "files" / "goldeneye-vfr-drop3.mp4")
    assert (tmp_path / "keys.txt").read_text().endswith(";238=159 0 5 5 1\n")


@pytest.mark.parametrize("scale", [None, "both", "none"])
def test_after_effects(clip, tmp_path, scale):
    export(ROWS, tmp_path / "keys.txt", "after-effects", video=clip, scale=scale)
    head, settings, position, *sizes, end = (tmp_path / "keys.txt").read_bytes().decode().split("\r\n\r\n")
    assert (head, end) == ("Adobe After Effects 6.0 Keyframe Data", "End of Keyframe Data\r\n")
    assert settings.startswith("\tUnits Per Second\t25.000\r\n\tSource Width\t192\r\n\tSource Height\t128\r\n")
    assert np.loadtxt(position.splitlines()[2:]).tolist() == [[row.frame, *row.box.centre, 0] for row in FOUND]
    powers = {None: [[0.5, 0.5, 0]], "both": [[1, 0, 0]], "none": []}[scale]
    for block, power in zip(sizes, powers, strict=True):
        expected = [[row.frame, *100 * WIDTHS[row.frame] ** np.array(power)] for row in FOUND]
        assert np.loadtxt(block.splitlines()[2:]) == pytest.approx(np.array(expected), abs=0.001)


def on_every_frame(keys, first):
    frames, values = np.array(keys, float).T
    return np.interp(np.arange(COUNT) + first, frames, values)


def test_fusion(clip, tmp_path):
    export(ROWS, tmp_path / "a.setting", video=clip)
    text = (tmp_path / "a.setting").read_text()
    defined = re.findall(r"^\t\t(\S+) = \w+ \{$", text, re.M)
    assert defined == ["Track_exit_Zoe", *re.findall(r'SourceOp = "(\w+)"', text)[:1], *defined[2:]]
    assert set(re.findall(r'SourceOp = "(\w+)"', text)) == set(defined[1:])
    x, y, size = (on_every_frame(re.findall(r"\[(\d+)\] = \{ ([\d.]+)", part), 0) for part in text.split("Spline")[1:])
    assert np.column_stack([x * WIDTH, (1 - y) * HEIGHT]) == pytest.approx(CENTRES, abs=0.001)
    assert size == pytest.approx(WIDTHS**0.5, abs=1e-5)


def test_nuke(clip, tmp_path):
    export(ROWS, tmp_path / "a.nk", video=clip)
    text = (tmp_path / "a.nk").read_text()
    x, y, size = (on_every_frame(re.findall(r"x(\d+) ([-\d.]+)", part), 1) for part in text.split("curve L")[1:])
    left, bottom = map(float, re.search(r"center \{(\S+) (\S+)\}", text).groups())
    assert np.column_stack([left + x, HEIGHT - bottom - y]) == pytest.approx(CENTRES, abs=0.001)
    assert size == pytest.approx(WIDTHS**0.5, abs=1e-4)
    assert text.endswith(" name Track_exit_Zoe\n}\n")


READ_MARKERS = """
import bpy, json
(clip,) = bpy.data.movieclips
(track,) = clip.tracking.tracks
markers = [[each.frame, *each.co, *each.pattern_corners[2], each.mute] for each in track.markers]
print("READ", json.dumps([track.name, list(clip.size), markers]))
"""


@needs("blender")
def test_blender_runs_the_script(clip, tmp_path):
    export(ROWS, tmp_path / "a.py", video=clip)
    command = ["blender", "--background", "--factory-startup", "--python", tmp_path / "a.py", "--python-expr"]
    said = subprocess.run([*command, READ_MARKERS], check=True, capture_output=True, text=True).stdout
    name, size, markers = json.loads(re.search("READ (.*)", said)[1])
    assert (name, size) == (NAME, [WIDTH, HEIGHT])
    assert [frame - 1 for frame, *_, is_off in markers if is_off] == [FIRST - 1, LOST[0], LOST[-1], COUNT]
    boxes = [
        [frame - 1, *Box.around(x * WIDTH, (1 - y) * HEIGHT, 2 * across * WIDTH, 2 * up * HEIGHT)]
        for frame, x, y, across, up, is_off in markers
        if not is_off
    ]
    assert np.array(boxes) == pytest.approx(np.array([[row.frame, *row.box] for row in FOUND]), abs=0.01)


@pytest.mark.parametrize(
    ("names", "files"),
    [(["Zoë", "../नमस्ते"], ["keys-Zoë.nk", "keys-नमस्ते.nk"]), (["cat", "Cat?"], ["keys-1-cat.nk", "keys-2-Cat.nk"])],
)
def test_several_targets_get_a_named_file_each(clip, tmp_path, names, files, capfd):
    rows = [Row(0, None, name, Box(10 * place, 0, 4, 4), 1, State.GIVEN) for place, name in enumerate(names)]
    export(rows, tmp_path / "a.csv")
    run("export", tmp_path / "a.csv", "--video", clip, "-o", tmp_path / "keys.nk")
    assert capfd.readouterr().err.splitlines() == [f"Wrote {tmp_path / file}" for file in files]
    assert ["center {12." in (tmp_path / file).read_text() for file in files] == [False, True]
    (tmp_path / files[0]).unlink()
    with pytest.raises(InputError, match="exists"):
        export(rows, tmp_path / "keys.nk", video=clip)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", files[1]]
    with pytest.raises(InputError, match="a file for each target"):
        export(rows, None, "mlt")
