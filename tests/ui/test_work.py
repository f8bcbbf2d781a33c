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
from followspot.trackers import TRACKERS
from followspot.tracks.formats.table import write_csv
from followspot.ui import edits, pictures, places
from followspot.ui.desk import Desk
from followspot.ui.exports import CATALOGUE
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
def desk(clip):
    desk = Desk()
    opened(desk, clip)
    yield desk
    desk.close()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def opened(desk, path, fps=None):
    desk.open(str(path), fps)
    until(lambda: not desk.opening or desk.opening.failure)
    if desk.opening:
        raise InputError(desk.opening.failure)
    return desk.work


def do(work, edit, *details):
    work.edit(lambda plan: edit(plan, work.video, *details))


def finish(work):
    until(lambda: not work.tracking.is_running)
    until(lambda: not any(track.unfinished for track in read_tracks(work.file.path).tracks))


def as_csv(rows):
    write_csv(rows, text := io.StringIO())
    return text.getvalue()


def exported(desk, kind, suffix, targets=("1",), as_is=False, **options):
    desk.start_export(desk.work, kind=kind, suffix=suffix, targets=list(targets), options=options, as_is=as_is)
    until(lambda: desk.export.status not in ("waiting", "writing"))
    assert desk.export.status == "done", desk.export.notes
    return desk.export.path


def stopped_on_frame_30(work):
    Counting.gate.clear()
    do(work, edits.add, 0, true_box(0))
    until(lambda: 30 in Counting.seen)
    work.stop()
    Counting.gate.set()


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_end_in_the_rows_that_the_command_gives(desk, clip, seed):
    """Edits come without waiting, so they cancel and overtake runs. The page's copy is built from changes alone."""
    work, chance = desk.work, random.Random(seed)
    copy, since = {}, -1

    def look():
        nonlocal copy, since
        state = work.describe(since)
        copy = {target["id"]: copy.get(target["id"], {}) for target in state["targets"]}
        for target in state["targets"]:
            rows = np.frombuffer(base64.b64decode(target["rows"])).reshape(-1, 8)
            copy[target["id"]].update({int(row[0]): row for row in rows})
        since = state["change"]

    for _ in range(25):
        frame, key = chance.randrange(60), chance.choice([*work.plan.targets] or [0])
        box = np.add(true_box(frame), [chance.choice([0, 1.5, 20]), 0, 0, 0]).tolist()
        edit, *details = chance.choice(
            [
                (edits.add, frame, box),
                *[(edits.correct, key, frame, box)] * 3,
                (edits.mark_absent, key, frame, min(frame + chance.randrange(30), 59)),
                (edits.mark_present, key, frame),
                (edits.remove_box, key, chance.choice([*work.plan.target(key).boxes]) if key else 0),
                (edits.rename, key, f"name {frame}"),
            ]
        )
        with suppress(InputError):
            do(work, edit, *details)
        chance.choice([work.undo, work.redo, work.stop, look, look, look, look])()
    do(work, edits.add, 7, true_box(7))
    work.tracking.resume()
    finish(work)
    look()
    expected = as_csv(followspot.track(clip, targets=work.plan.targets.values()))
    assert as_csv(work.project().rows()) == expected
    assert as_csv(read_tracks(work.file.path).rows()) == expected
    for rows, track in zip(copy.values(), work.project().tracks, strict=True):
        np.testing.assert_array_equal([rows[frame] for frame in range(60)], track.table)


def test_a_correction_tracks_only_its_stretch_and_undo_tracks_nothing(desk):
    work = desk.work
    do(work, edits.add, 10, true_box(10))
    do(work, edits.correct, 1, 40, true_box(40))
    finish(work)
    before = as_csv(work.project().rows())
    until(lambda: not any("tracking" in thread.name for thread in threading.enumerate()))
    Counting.seen.clear()
    do(work, edits.correct, 1, 25, (50, 50, 32, 32))
    finish(work)
    assert set(Counting.seen) == set(range(11, 40)) - {25}
    after = as_csv(work.project().rows())
    Counting.seen.clear()
    work.undo()
    assert as_csv(work.project().rows()) == before != after
    work.redo()
    assert as_csv(work.project().rows()) == after
    do(work, edits.rename, 1, "cat")
    opened(desk, work.file.path)
    assert not desk.work.tracking.is_running and not Counting.seen
    assert as_csv(desk.work.project().rows()) == after.replace(",1,", ",cat,")


def test_unfinished_work_is_never_exported_in_silence(desk, clip, tmp_path):
    stopped_on_frame_30(desk.work)
    with pytest.raises(InputError, match="'1' is not yet tracked on frames 0-59"):
        run("export", desk.work.file.path, "-o", tmp_path / "out.csv")
    assert len(read_tracks(exported(desk, "csv", ".csv", as_is=True)).tracks[0]) == 30
    assert desk.export.notes == ["'1' is not fully tracked on frames 0-59"]
    assert len(read_tracks(exported(desk, "csv", ".csv")).tracks[0]) == 60
    assert desk.export.path.name == "clip-2.csv"


def test_opening_unfinished_work_finishes_it(desk, clip):
    stopped_on_frame_30(desk.work)
    finish(work := opened(desk, clip))
    assert len(read_tracks(work.file.path).tracks[0]) == 60


@pytest.mark.parametrize("kind", CATALOGUE)
def test_each_export_is_what_the_command_writes(desk, tmp_path, kind):
    do(desk.work, edits.add, 5, true_box(5))
    do(desk.work, edits.mark_absent, 1, 20, 24)
    suffix, is_data = CATALOGUE[kind]["suffixes"][0], CATALOGUE[kind]["group"] == "data"
    options = {"smooth": 2} if is_data else {"crop": {"aspect": "1:1"}, "blur": {"margin": 1}}.get(kind, {})
    ours, theirs = exported(desk, kind, suffix, **options), tmp_path / "command" / f"out{suffix}"
    finish(desk.work)
    theirs.parent.mkdir()
    flags = [f"--{'format' if is_data else 'effect'}={kind}", *(f"--{name}={to}" for name, to in options.items())]
    run("export" if is_data else "render", desk.work.file.path, "-o", theirs, *flags)

    def content(path):
        if suffix == ".mp4":
            return [np.asarray(frame).tobytes() for frame in followspot.open_video(path).frames()]
        return {file.name: file.read_bytes() for file in path.iterdir()} if path.is_dir() else path.read_bytes()

    assert content(ours) == content(theirs) and content(ours)


def test_any_order_of_frames_shows_the_trackers_pixels(clip, monkeypatch):
    monkeypatch.setattr(pictures, "_MOST_KEPT", 12)
    video, chance = followspot.open_video(clip), random.Random(0)
    truth, viewer, index = [np.asarray(frame) for frame in video.frames()], pictures.Viewer(video), 0
    for _ in range(150):
        index = (index + chance.choice([1, -1, -1, -1, 10, 45, -20])) % 60
        shown = Image.open(io.BytesIO(pictures.exact(viewer.frame(index))))
        viewer.expect_steps_back(index)
        np.testing.assert_array_equal(shown, truth[index])
    with pytest.raises(InputError, match="has no frame 60"):
        viewer.frame(60)
    assert viewer.frame(59).index == 59


@pytest.mark.parametrize("size", [(1, 1), (301, 33), (128, 34), (7, 35)])
def test_a_picture_of_any_size_is_sent_exactly(size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    np.testing.assert_array_equal(Image.open(io.BytesIO(pictures.exact(Frame(0, None, pixels)))), pixels)


def test_scrubbing_settles_for_a_key_frame_only_where_the_frame_is_slow_to_get(clip, monkeypatch):
    monkeypatch.setattr(pictures, "_QUICK_PIXELS", 3 * 192 * 128)
    video = followspot.open_video(clip)
    viewer, key = pictures.Viewer(video), video.key_before(30)
    assert 0 < key < 30 and video.key_before(key + 8) == key
    assert [viewer.within_reach(key + offset) for offset in (3, 6)] == [key + 3, key]
    viewer.frame(key + 6)
    assert [viewer.within_reach(key + offset) for offset in (5, 8)] == [key + 5, key + 8]


@pytest.mark.parametrize(
    ("edit", "details", "message"),
    [
        (edits.add, (60, (1, 1, 5, 5)), "has no frame 60"),
        (edits.add, (0, (500, 1, 5, 5)), "outside the 192x128 frame"),
        (edits.correct, (1, 3, (1, 1, 0, 5)), "no area"),
        (edits.correct, (9, 3, (1, 1, 5, 5)), "has been removed"),
        (edits.rename, (1, "2"), "another target is named '2'"),
        (edits.rename, (1, "a\nb"), "printable"),
        (edits.mark_absent, (1, 0, 59), "every box"),
        (edits.mark_absent, (1, 9, 8), "comes before"),
        (edits.use_tracker, ("nope",), "unknown tracker"),
    ],
)
def test_a_bad_edit_changes_nothing(desk, edit, details, message):
    for _ in range(2):
        do(desk.work, edits.add, 0, true_box(0))
    before = desk.work.plan
    with pytest.raises(InputError, match=message):
        do(desk.work, edit, *details)
    assert desk.work.plan is before


def test_a_box_on_an_absent_frame_ends_the_absence(desk):
    do(desk.work, edits.add, 0, true_box(0))
    do(desk.work, edits.mark_absent, 1, 10, 59)
    do(desk.work, edits.correct, 1, 40, true_box(40))
    finish(desk.work)
    assert desk.work.project().tracks[0].only(State.ABSENT).spans() == [range(10, 40)]


def test_an_edit_that_cannot_be_saved_is_refused_and_the_file_stays_whole(desk, monkeypatch):
    do(desk.work, edits.add, 0, true_box(0))
    finish(desk.work)
    before = desk.work.file.path.read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        do(desk.work, edits.rename, 1, "cat")
    assert (desk.work.plan.target(1).name, desk.work.file.path.read_bytes()) == ("1", before)


def test_a_second_server_does_not_overwrite_the_first(desk, clip):
    second = opened(Desk(), clip)
    do(desk.work, edits.add, 0, true_box(0))
    with pytest.raises(InputError, match="another program has changed"):
        do(second, edits.add, 9, true_box(9))
    assert [*read_tracks(second.file.path).targets[0].boxes] == [0]


def test_a_failing_tracker_is_reported(desk, monkeypatch):
    def fail(self, picture):
        raise InputError("no weights")

    monkeypatch.setattr(Counting, "_follow", fail)
    do(desk.work, edits.add, 0, true_box(0))
    until(lambda: desk.work.describe(0)["failures"])
    state = desk.work.describe(0)
    assert state["failures"] == ["tracking stopped: no weights"] and not state["running"]


def test_a_clip_that_is_cut_short_says_so_and_can_be_used(desk, tmp_path):
    cut = write_clip(tmp_path / "cut.mp4", container_options={"movflags": "faststart"})
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    do(work := opened(desk, cut), edits.add, 0, true_box(0))
    assert "cut short" in work.describe(0)["failures"][0]
    assert followspot.open_video(exported(desk, "boxes", ".mp4")).count == work.video.count < 40
    assert "cut short" in desk.export.notes[0]


def test_a_project_of_another_video_is_left_alone(desk, clip):
    do(work := desk.work, edits.add, 0, true_box(0))
    finish(work)
    other = clip.with_name("other.mp4.followspot.json")
    other.write_text(text := work.file.path.read_text().replace('"width": 192', '"width": 200'))
    with pytest.raises(InputError, match="belongs to another video"):
        opened(desk, shutil.copy(clip, clip.with_name("other.mp4")))
    assert desk.work is work and other.read_text() == text


def test_images_keep_their_rate_and_tracker_after_the_folder_has_moved(desk, tmp_path, capsys):
    (folder := tmp_path / "here" / "images").mkdir(parents=True)
    for index in range(5):
        Image.fromarray(picture(index)).save(folder / f"{index}.png")
    work = opened(desk, folder, fps=10)
    do(work, edits.use_tracker, "oracle")
    do(work, edits.add, 2, true_box(2))
    finish(work)
    moved = folder.parent.rename(tmp_path / "there")
    assert opened(desk, moved / "images").video.fps == 10
    for verb, flags in ("track", []), ("export", ["--format=csv"]):
        run(verb, moved / "images.followspot.json", *flags)
        assert capsys.readouterr().out == as_csv(work.project().rows())
    assert work.project().tracks[0].at(4).time == 0.4 and not Counting.seen


def test_a_clip_in_a_read_only_folder_gets_its_project_elsewhere(desk, clip, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions don't stop an administrator
    do(work := opened(desk, clip), edits.add, 0, true_box(0))
    assert work.file.path.parent == places.own_folder()
    assert json.loads(work.file.path.read_text())["video"]["path"] == clip.as_posix()
    assert opened(desk, clip).plan == work.plan
