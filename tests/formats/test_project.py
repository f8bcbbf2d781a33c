"""The project file. The sample is never changed: every release must open it whole."""

import json
import random
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from footage import picture, run, with_crop, write_clip
from PIL import Image

from followspot import InputError, Row, State, Target, read_tracks
from followspot.formats.project import ProjectFile

SAMPLE = Path(__file__).with_name("version-1.followspot.json")
CAT = "café <cat>"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "images").mkdir()
    for index in range(6):
        Image.fromarray(picture(index)).save(tmp_path / "images" / f"{index}.png")
    return Path(shutil.copy(SAMPLE, tmp_path))


def test_version_1_opens_whole(project):
    read = read_tracks(project)
    assert (read.video, read.fps, read.tracker) == (project.parent / "images", 10, "spot")
    assert (read.width, read.height, read.frames) == (192, 128, 6)
    assert read.targets == [
        Target(CAT, {1: (84, 58, 32, 32), 5: (97.125, 68, 32, 32)}, [range(3, 5)]),
        Target("2", {0: (10, 20, 30, 40)}),
    ]
    assert [track.unfinished for track in read.tracks] == [(), (range(6),)]
    assert [*read.tracks[0], *read.tracks[1]] == [
        Row(0, 0.0, CAT, (80.1, 56.25, 31.5, 32), 0.91, State.TRACKED),
        Row(1, 0.1, CAT, (84, 58, 32, 32), 1, State.GIVEN),
        Row(2, 0.2, CAT, (87, 61, 32, 32), 0.125, State.LOST),
        Row(3, 0.3, CAT, None, 0, State.ABSENT),
        Row(4, 0.4, CAT, None, 0, State.ABSENT),
        Row(5, 0.5, CAT, (97.125, 68, 32, 32), 1, State.GIVEN),
        Row(0, 0.0, "2", (10, 20, 30, 40), 1, State.GIVEN),
        Row(1, 0.1, "2", (11, 20.5, 30, 40), 0.8, State.TRACKED),
    ]


def test_saving_what_was_read_changes_nothing(project):
    ProjectFile(project).save(read_tracks(project))
    assert json.loads(project.read_bytes()) == json.loads(SAMPLE.read_bytes())


def test_a_path_that_is_not_valid_unicode_is_kept(project):
    project.write_text(SAMPLE.read_text().replace('"images"', r'"caf\udce9"'))
    ProjectFile(project).save(read_tracks(project))
    assert read_tracks(project).video.name == "caf\udce9"


def test_the_commands_take_a_project(project, tmp_path, capsys):
    run("export", project, "--target", CAT, "--format", "csv")
    assert f"\n2,0.200000,{CAT},87,61,32,32,0.125,lost\n" in capsys.readouterr().out
    run("render", project, "--target", CAT, "-o", tmp_path / "paths.png")
    assert Image.open(tmp_path / "paths.png").width > 192
    run("track", project, "-o", tmp_path / "again.csv")
    again = read_tracks(tmp_path / "again.csv")
    assert again.targets == read_tracks(project).targets and [*map(len, again.tracks)] == [6, 6]
    with pytest.raises(InputError, match="would replace the input"):
        run("track", project, "-o", project, "--overwrite")
    (tmp_path / "images" / "5.png").unlink()
    with pytest.raises(InputError, match="made for 6 frames"):
        run("track", project)


def test_rows_are_dropped_when_their_box_was_edited_by_hand(project):
    project.write_text("\ufeff" + SAMPLE.read_text().replace('"box": [84.0', '"box": [70'), "utf-8", newline="\r\n")
    cat = read_tracks(project).tracks[0]
    assert (cat.target.boxes[1].x, len(cat), cat.unfinished) == (70, 0, (range(6),))


def test_the_documented_example_is_a_finished_project(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "page.md").read_text("utf-8")
    (path := tmp_path / "example.json").write_text(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    (track,) = read_tracks(path).tracks
    assert len(track) == 4 and not track.unfinished


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "version 3.*upgrade"),
        ("followspot-project", "other", "nor a followspot project"),
        ("\n]}", "", "not valid JSON"),
        ('"width"', '"wide"', "missing required field 'width'"),
        ('"name": "2"', f'"name": "{CAT}"', "two targets are named"),
        ('"frame": 5', '"frame": 6', "from 0 to 5"),
        ('"frame": 5', '"frame": 1', "two boxes on one frame"),
        ("[[3, 4]]", "[[4, 3]]", "in that order"),
        ("[2,0.2,87.0", "[2,0.2,null", "four numbers"),
        ("[2,0.2", "[1,0.2", "rising frames"),
        ('"lost"', '"gone"', "'gone'"),
    ],
)
def test_a_bad_project_names_its_fault(project, old, new, message):
    project.write_text(SAMPLE.read_text().replace(old, new), "utf-8")
    with pytest.raises(InputError, match=f"cannot read .*{message}"):
        read_tracks(project)


def test_no_wrong_value_ends_in_a_traceback(project):
    chance, refused = random.Random(0), 0
    for _ in range(400):
        node = content = json.loads(SAMPLE.read_text())
        while True:
            key = chance.choice([*node] if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or not node[key] or chance.random() < 0.2:
                break
            node = node[key]
        node[key] = chance.choice([None, "x", "\0", -1, 1.5, 10**400, float("inf"), [], [[]], {}, True])
        project.write_text(json.dumps(content))
        refused += 1
        with suppress(InputError):
            read_tracks(project)
            refused -= 1
    assert 200 < refused < 400


def test_a_project_from_before_crops_were_applied_keeps_its_boxes_on_their_objects(tmp_path):
    with_crop(write_clip(tmp_path / "a.mp4", 2), 10, 4, 150, 100)
    rows = [[0, 0, 80, 56, 32, 32, 1, "given"], [1, 0.04, 84, 58, 32, 32, 0.9, "tracked"]]
    stored = {
        "format": "followspot-project",
        "version": 1,
        "video": {"path": "a.mp4", "width": 192, "height": 128, "frames": 2},
        "targets": [{"name": "cat", "boxes": [{"frame": 0, "box": [80, 56, 32, 32]}], "rows": rows}],
    }
    (tmp_path / "a.json").write_text(json.dumps(stored))
    project = read_tracks(tmp_path / "a.json")
    assert project.open_video().width == 150
    assert project.targets[0].boxes == {0: (70, 52, 32, 32)}
    assert [row.box for row in project.rows()] == [(70, 52, 32, 32), (74, 54, 32, 32)]
