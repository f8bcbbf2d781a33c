"""The page's model, without a server."""

import base64
import json
import random
import threading
from contextlib import suppress

import numpy as np
import pytest
from footage import picture, run, true_box, write_clip
from page_model import Counting, as_csv, do, exported, finish, opened, stopped_on_frame_30, until
from PIL import Image

import followspot
from followspot import InputError, State, read_tracks
from followspot.effects.palette import css_colour_at
from followspot.ui import places
from followspot.ui.state import ServerState


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_end_in_the_rows_that_the_command_gives(state, clip, seed):
    """Edits come without waiting, so they cancel and overtake runs. The page's copy is built from changes alone."""
    project, chance = state.project, random.Random(seed)
    copy, since = {}, -1

    def look():
        nonlocal copy, since
        described = project.describe(since)
        copy = {target["id"]: copy.get(target["id"], {}) for target in described["targets"]}
        for target in described["targets"]:
            rows = copy[target["id"]]
            for start, stop in target["cleared"]:
                rows.update(dict.fromkeys(range(start, stop)))
            frames, values = (np.frombuffer(base64.b64decode(target[key])) for key in ("frames", "values"))
            rows.update(zip(frames.tolist(), values.reshape(-1, 6), strict=True))
        since = described["change"]

    for _ in range(25):
        frame, key = chance.randrange(60), chance.choice([*project.setup.targets] or [0])
        box = np.add(true_box(frame), [chance.choice([0, 1.5, 20]), 0, 0, 0]).tolist()
        edit, *details = chance.choice(
            [
                ("add", frame, box),
                *[("correct", key, frame, box)] * 3,
                ("mark_absent", key, frame, min(frame + chance.randrange(30), 59)),
                ("mark_present", key, frame),
                ("remove_box", key, chance.choice([*project.setup.target(key).boxes]) if key else 0),
                ("rename", key, f"name {frame}"),
            ]
        )
        with suppress(InputError):
            do(project, edit, *details)
        chance.choice([project.undo, project.redo, project.stop, look, look, look, look])()
    do(project, "add", 7, true_box(7))
    project.tracking.resume()
    finish(project)
    look()
    expected = as_csv(followspot.track(clip, targets=project.setup.targets.values()))
    assert as_csv(project.snapshot().rows()) == expected
    assert as_csv(read_tracks(project.file.path).rows()) == expected
    for rows, track in zip(copy.values(), project.snapshot().tracks, strict=True):
        values = np.column_stack([track.boxes, track.confidences, track.state_codes])
        np.testing.assert_array_equal([rows[frame] for frame in range(60)], values)


def test_a_correction_tracks_only_its_stretch_and_undo_tracks_nothing(state):
    project = state.project
    do(project, "add", 10, true_box(10))
    do(project, "correct", 1, 40, true_box(40))
    finish(project)
    before = as_csv(project.snapshot().rows())
    until(lambda: not any("tracking" in thread.name for thread in threading.enumerate()))
    Counting.seen.clear()
    do(project, "correct", 1, 25, (50, 50, 32, 32))
    finish(project)
    assert set(Counting.seen) == set(range(11, 40)) - {25}
    after = as_csv(project.snapshot().rows())
    Counting.seen.clear()
    project.undo()
    assert as_csv(project.snapshot().rows()) == before != after
    project.redo()
    assert as_csv(project.snapshot().rows()) == after
    do(project, "rename", 1, "cat")
    again = opened(ServerState(), project.file.path)
    assert not again.tracking.is_running and not Counting.seen
    assert as_csv(again.snapshot().rows()) == after.replace(",1,", ",cat,")


def test_opening_unfinished_work_finishes_it(state, clip):
    stopped_on_frame_30(state.project)
    finish(project := opened(ServerState(), clip))
    assert len(read_tracks(project.file.path).tracks[0]) == 60


@pytest.mark.parametrize(
    ("edit", "details", "message"),
    [
        ("add", (60, (1, 1, 5, 5)), "has no frame 60"),
        ("add", (0, (500, 1, 5, 5)), "outside the 192x128 frame"),
        ("correct", (1, 3, (1, 1, 0, 5)), "no area"),
        ("correct", (9, 3, (1, 1, 5, 5)), "has been removed"),
        ("rename", (1, "dog"), "two targets are named 'dog'"),
        ("remove_box", (1, 0), "only box of Target 1"),
        ("undo", (1,), "another edit since"),
        ("rename", (1, "a\nb"), "printable"),
        ("mark_absent", (1, 0, 59), "every box"),
        ("mark_absent", (1, 9, 8), "comes before"),
        ("use_tracker", ("nope",), "unknown tracker"),
    ],
)
def test_a_bad_edit_changes_nothing(state, edit, details, message):
    for _ in range(2):
        do(state.project, "add", 0, true_box(0))
    do(state.project, "rename", 2, "dog")
    before = state.project.setup
    with pytest.raises(InputError, match=message):
        do(state.project, edit, *details)
    assert state.project.setup is before


def test_a_box_on_an_absent_frame_ends_the_absence(state):
    do(state.project, "add", 0, true_box(0))
    do(state.project, "mark_absent", 1, 10, 59)
    do(state.project, "correct", 1, 40, true_box(40))
    finish(state.project)
    assert state.project.snapshot().tracks[0].only(State.ABSENT).spans() == [range(10, 40)]


@pytest.mark.parametrize("ending", [("mark_present", 1, 20), ("correct", 1, 20, true_box(20))])
@pytest.mark.parametrize("later", [(10, 59), (10, 29), (10, 35)])
def test_ending_an_absence_leaves_an_earlier_one_that_it_touches(state, clip, later, ending):
    do(state.project, "add", 0, true_box(0))
    do(state.project, "mark_absent", 1, 30, 40)
    do(state.project, "mark_absent", 1, *later)
    finish(state.project)
    do(project := opened(ServerState(), clip), *ending)
    assert project.setup.target(1).absent == (range(10, 20), range(30, 41))
    finish(project)


@pytest.mark.parametrize(
    ("edit", "text", "frame", "is_loss"),
    [
        (("add", 7, true_box(7)), "added Target 2", 7, False),
        (("correct", 1, 7, true_box(7)), "put a box of {cat} on frame 7", 7, False),
        (("rename", 1, "dog"), "renamed {cat} to dog", None, False),
        (("mark_absent", 1, 2, 4), "marked {cat} absent on frames 2-4", 2, False),
        (("remove", 1), "removed {cat} and your 3 boxes of it", 0, True),
        (("remove_box", 1, 10), "removed your box of {cat} on frame 10", 10, True),
        (("mark_present", 1, 45), "removed the absence of {cat} on frames 45-50", 45, True),
        (("use_tracker", "oracle"), "changed the tracker from spot to oracle", None, True),
        (
            ("mark_absent", 1, 5, 25),
            "marked {cat} absent on frames 5-25, and removed your boxes of it on frames 10, 20",
            5,
            True,
        ),
        (
            ("correct", 1, 50, true_box(50)),
            "put a box of {cat} on frame 50, and removed the absence of it on frame 50",
            50,
            True,
        ),
    ],
)
def test_an_edit_its_undo_and_its_redo_say_what_changed_and_where(state, edit, text, frame, is_loss):
    project = state.project
    do(project, "add", 0, true_box(0))
    for each in ("rename", 1, "{cat}"), ("mark_absent", 1, 40, 50), *(("correct", 1, n, true_box(n)) for n in (10, 20)):
        do(project, *each)
    before, change = project.setup, do(project, *edit)
    assert (change.text, change.frame, change.is_loss) == (text, frame, is_loss)
    assert project.undo(change.revision)[:4] == change[:4] and project.setup == before
    assert project.redo()[:4] == change[:4]


def test_a_gesture_is_one_edit_and_leaves_no_trace_of_its_steps(state):
    project = state.project
    for _ in range(2):
        do(project, "add", 0, true_box(0))
    before = project.setup
    for name in "2", "23":
        do(project, "rename", 1, name, "typing")
    assert [project.setup.label(key) for key in (1, 2)] == ["23", "Target 2"]
    project.undo()
    assert project.setup == before
    for name in "cat", "":  # as Esc does
        do(project, "rename", 1, name, "given up")
    assert project.setup == before and project.undo().text == "added Target 2"


def test_names_that_are_numbers_and_colours_outlast_a_removal_and_a_restart(state, clip):
    def shown(project):
        return [(target["label"], target["colour"]) for target in project.describe(0)["targets"]]

    for _ in range(3):
        do(project := state.project, "add", 0, true_box(0))
    do(project, "rename", 2, "3")  # which Target 3 had
    do(project, "remove", 1)
    assert do(project, "add", 0, true_box(0)).target == 4
    finish(project)
    assert shown(project) == list(zip(["3", "Target 4", "Target 5"], map(css_colour_at, [1, 2, 3]), strict=True))
    assert shown(opened(ServerState(), clip)) == shown(project)


@pytest.mark.parametrize(
    ("box", "kept"), [((60, 20, 150, 100), (60, 20, 150, 100)), ((100, 100, 190, 120), (100, 100, 92, 28))]
)
def test_a_big_box_over_the_edge_is_tracked(state, box, kept):
    do(state.project, "add", 0, box)
    finish(state.project)
    assert state.project.setup.target(1).boxes == {0: kept}


def test_an_edit_that_cannot_be_saved_is_refused_and_the_file_stays_whole(state, monkeypatch):
    do(state.project, "add", 0, true_box(0))
    finish(state.project)
    before = state.project.file.path.read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        do(state.project, "rename", 1, "cat")
    assert (state.project.setup.target(1).name, state.project.file.path.read_bytes()) == ("1", before)


def test_a_second_server_does_not_overwrite_the_first(state, clip):
    second = opened(ServerState(), clip)
    do(state.project, "add", 0, true_box(0))
    with pytest.raises(InputError, match="another program has changed"):
        do(second, "add", 9, true_box(9))
    assert [*read_tracks(second.file.path).targets[0].boxes] == [0]


def test_a_failing_tracker_is_reported(state, monkeypatch):
    def fail(self, picture):
        raise InputError("no weights")

    monkeypatch.setattr(Counting, "_follow", fail)
    do(state.project, "add", 0, true_box(0))
    until(lambda: state.project.describe(0)["failures"])
    described = state.project.describe(0)
    assert described["failures"] == ["tracking stopped: no weights"] and not described["running"]


def test_a_clip_that_is_cut_short_says_so_and_can_be_used(state, tmp_path):
    cut = write_clip(tmp_path / "cut.mp4", container_options={"movflags": "faststart"})
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    do(project := opened(state, cut), "add", 0, true_box(0))
    assert "cut short" in project.describe(0)["failures"][0]
    assert followspot.open_video(exported(state, "boxes", ".mp4")).count == project.video.count < 40
    assert "cut short" in state.export.notes[0] and ".partial" not in state.export.notes[0]


def test_images_keep_their_rate_and_tracker_after_the_folder_has_moved(state, tmp_path, capsys):
    (folder := tmp_path / "here" / "images").mkdir(parents=True)
    for index in range(5):
        Image.fromarray(picture(index)).save(folder / f"{index}.png")
    project = opened(state, folder, fps=10)
    do(project, "use_tracker", "oracle")
    do(project, "add", 2, true_box(2))
    finish(project)
    moved = folder.parent.rename(tmp_path / "there")
    assert opened(state, moved / "images").video.fps == 10
    for verb, flags in ("track", []), ("export", ["--format=csv"]):
        run(verb, moved / "images.followspot.json", *flags)
        assert capsys.readouterr().out == as_csv(project.snapshot().rows())
    assert project.snapshot().tracks[0].at(4).time == 0.4 and not Counting.seen


def test_a_video_keeps_the_rate_that_it_was_given(state, clip):
    do(project := opened(state, clip, fps=240), "add", 0, true_box(0))
    finish(project)
    assert opened(ServerState(), clip).video.times[24] == read_tracks(project.file.path).tracks[0].at(24).time == 0.1


def test_a_clip_in_a_read_only_folder_gets_its_project_elsewhere(state, clip, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions don't stop an administrator
    do(project := opened(state, clip), "add", 0, true_box(0))
    assert project.file.path.parent == places.own_folder()
    assert json.loads(project.file.path.read_text())["video"]["path"] == clip.as_posix()
    assert opened(ServerState(), clip).setup == project.setup
