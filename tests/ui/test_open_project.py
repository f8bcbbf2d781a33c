"""The page's model, without a server."""

import base64
import io
import json
import random
import shutil
import threading
import time
from contextlib import suppress

import numpy as np
import pytest
from footage import Oracle, number_of, picture, run, true_box, write_clip
from PIL import Image

import followspot
from followspot import InputError, State, read_tracks
from followspot.formats.tracks_csv import write_csv
from followspot.trackers import TRACKERS
from followspot.ui import pictures, places
from followspot.ui.commands import _commands
from followspot.ui.exports import CATALOGUE
from followspot.ui.state import ServerState
from followspot.video import Frame


class Counting(Oracle):
    """Notes each frame that it sees, and waits on frame 30 while the gate is shut."""

    def _follow(self, picture):
        self.seen.append(number_of(picture))
        if number_of(picture) == 30:
            self.gate.wait()
        return super()._follow(picture)


@pytest.fixture(autouse=True)
def counting(monkeypatch):
    Counting.seen, Counting.gate = [], threading.Event()
    Counting.gate.set()
    monkeypatch.setitem(TRACKERS, "spot", Counting)
    monkeypatch.setitem(TRACKERS, "oracle", Oracle)
    yield
    Counting.gate.set()


@pytest.fixture
def state(clip):
    state = ServerState()
    opened(state, clip)
    yield state
    state.close()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def opened(state, path, fps=None):
    state.open(str(path), fps)
    until(lambda: not state.opening or state.opening.failure)
    if state.opening:
        raise InputError(state.opening.failure)
    return state.project


def do(project, command, *details):
    state = ServerState()
    state.project = project
    _commands(state, project.id)[command](*details)


def finish(project):
    until(lambda: not project.tracking.is_running)
    until(lambda: not any(track.unfinished for track in read_tracks(project.file.path).tracks))


def as_csv(rows):
    write_csv(rows, text := io.StringIO())
    return text.getvalue()


def exported(state, kind, suffix, targets=("1",), as_is=False, **options):
    _commands(state, state.project.id)["export"](kind, suffix, list(targets), options, as_is)
    until(lambda: state.export.status not in ("waiting", "writing"))
    assert state.export.status == "done", state.export.notes
    return state.export.path


def stopped_on_frame_30(project):
    Counting.gate.clear()
    do(project, "add", 0, true_box(0))
    until(lambda: 30 in Counting.seen)
    project.stop()
    Counting.gate.set()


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
    opened(state, project.file.path)
    assert not state.project.tracking.is_running and not Counting.seen
    assert as_csv(state.project.snapshot().rows()) == after.replace(",1,", ",cat,")


def test_unfinished_work_is_never_exported_in_silence(state, clip, tmp_path):
    stopped_on_frame_30(state.project)
    with pytest.raises(InputError, match="'1' is not yet tracked on frames 0-59"):
        run("export", state.project.file.path, "-o", tmp_path / "out.csv")
    assert len(read_tracks(exported(state, "csv", ".csv", as_is=True)).tracks[0]) == 30
    assert state.export.notes == ["'1' is not fully tracked on frames 0-59"]
    assert len(read_tracks(exported(state, "csv", ".csv")).tracks[0]) == 60
    assert state.export.path.name == "clip-2.csv"


def test_opening_unfinished_work_finishes_it(state, clip):
    stopped_on_frame_30(state.project)
    finish(project := opened(state, clip))
    assert len(read_tracks(project.file.path).tracks[0]) == 60


@pytest.mark.parametrize("kind", CATALOGUE)
def test_each_export_is_what_the_command_writes(state, tmp_path, kind):
    do(state.project, "add", 5, true_box(5))
    do(state.project, "mark_absent", 1, 20, 24)
    suffix, is_data = CATALOGUE[kind]["suffixes"][0], CATALOGUE[kind]["group"] == "data"
    options = {"smooth": 2} if is_data else {"crop": {"aspect": "1:1"}, "blur": {"margin": 1}}.get(kind, {})
    ours, theirs = exported(state, kind, suffix, **options), tmp_path / "command" / f"out{suffix}"
    finish(state.project)
    theirs.parent.mkdir()
    flags = [f"--{'format' if is_data else 'effect'}={kind}", *(f"--{name}={to}" for name, to in options.items())]
    run("export" if is_data else "render", state.project.file.path, "-o", theirs, *flags)

    def content(path):
        if suffix == ".mp4":
            return [np.asarray(frame).tobytes() for frame in followspot.open_video(path).frames()]
        return {file.name: file.read_bytes() for file in path.iterdir()} if path.is_dir() else path.read_bytes()

    assert content(ours) == content(theirs) and content(ours)


def test_a_refused_export_names_no_flag(state):
    do(state.project, "add", 5, true_box(5))
    with pytest.raises(AssertionError, match="`zoom` is from 1 to 50"):
        exported(state, "crop", ".mp4", zoom=0.5)


def test_any_order_of_frames_shows_the_trackers_pixels(clip, monkeypatch):
    monkeypatch.setattr(pictures, "_MOST_KEPT", 12)
    video, chance = followspot.open_video(clip), random.Random(0)
    truth, frames, index = [np.asarray(frame) for frame in video.frames()], pictures.FrameCache(video), 0
    for _ in range(150):
        index = (index + chance.choice([1, -1, -1, -1, 10, 45, -20])) % 60
        shown = Image.open(io.BytesIO(pictures.exact(frames.frame(index))))
        frames.expect_steps_back(index)
        np.testing.assert_array_equal(shown, truth[index])
    with pytest.raises(InputError, match="has no frame 60"):
        frames.frame(60)
    assert frames.frame(59).index == 59


@pytest.mark.parametrize("size", [(1, 1), (301, 33), (128, 34), (7, 35)])
def test_a_picture_of_any_size_is_sent_exactly(size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    np.testing.assert_array_equal(Image.open(io.BytesIO(pictures.exact(Frame(0, None, pixels)))), pixels)


def test_scrubbing_settles_for_a_key_frame_only_where_the_frame_is_slow_to_get(clip, monkeypatch):
    monkeypatch.setattr(pictures, "_QUICK_PIXELS", 3 * 192 * 128)
    video = followspot.open_video(clip)
    frames, key = pictures.FrameCache(video), video.key_before(30)
    assert 0 < key < 30 and video.key_before(key + 8) == key
    assert [frames.within_reach(key + offset) for offset in (3, 6)] == [key + 3, key]
    frames.frame(key + 6)
    assert [frames.within_reach(key + offset) for offset in (5, 8)] == [key + 5, key + 8]


@pytest.mark.parametrize(
    ("edit", "details", "message"),
    [
        ("add", (60, (1, 1, 5, 5)), "has no frame 60"),
        ("add", (0, (500, 1, 5, 5)), "outside the 192x128 frame"),
        ("correct", (1, 3, (1, 1, 0, 5)), "no area"),
        ("correct", (9, 3, (1, 1, 5, 5)), "has been removed"),
        ("rename", (1, "2"), "two targets are named '2'"),
        ("rename", (1, "a\nb"), "printable"),
        ("mark_absent", (1, 0, 59), "every box"),
        ("mark_absent", (1, 9, 8), "comes before"),
        ("use_tracker", ("nope",), "unknown tracker"),
    ],
)
def test_a_bad_edit_changes_nothing(state, edit, details, message):
    for _ in range(2):
        do(state.project, "add", 0, true_box(0))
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
    assert "cut short" in state.export.notes[0]


def test_a_project_of_another_video_is_left_alone(state, clip):
    do(project := state.project, "add", 0, true_box(0))
    finish(project)
    other = clip.with_name("other.mp4.followspot.json")
    other.write_text(text := project.file.path.read_text().replace('"width":192', '"width":200'))
    with pytest.raises(InputError, match="belongs to another video"):
        opened(state, shutil.copy(clip, clip.with_name("other.mp4")))
    assert state.project is project and other.read_text() == text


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


def test_a_clip_in_a_read_only_folder_gets_its_project_elsewhere(state, clip, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions don't stop an administrator
    do(project := opened(state, clip), "add", 0, true_box(0))
    assert project.file.path.parent == places.own_folder()
    assert json.loads(project.file.path.read_text())["video"]["path"] == clip.as_posix()
    assert opened(state, clip).setup == project.setup
