"""Exports say what they hold, and know when the work has moved on."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from footage import run, true_box, write_clip
from page_model import (
    Counting,
    do,
    exported,
    finish,
    held_on_frame_30,
    opened,
    start_export,
    stopped_on_frame_30,
    written,
)

import followspot
from followspot import InputError, read_tracks
from followspot.ui.exports import CATALOGUE


def test_unfinished_work_is_never_exported_in_silence(state, clip, tmp_path):
    stopped_on_frame_30(state.project)
    with pytest.raises(InputError, match="'1' is not yet tracked on frames 0-59"):
        run("export", state.project.file.path, "-o", tmp_path / "out.csv")
    assert len(read_tracks(exported(state, "csv", ".csv", as_is=True)).tracks[0]) == 30
    assert state.export.notes == ["“Target 1” is not fully tracked on frames 0-59"]
    assert len(read_tracks(exported(state, "csv", ".csv")).tracks[0]) == 60
    assert state.export.path.name == "clip-Target-1-2.csv"


@pytest.mark.parametrize("kind", [kind for kind in CATALOGUE if CATALOGUE[kind]["group"] != "measured"])
def test_each_export_is_what_the_command_writes(state, tmp_path, kind):
    do(state.project, "add", 5, true_box(5))
    do(state.project, "mark_absent", 1, 20, 24)
    suffix, is_data = CATALOGUE[kind]["suffixes"][0], CATALOGUE[kind]["group"] != "picture"
    options = {"smooth": 2} if is_data else {"crop": {"aspect": "1:1"}, "blur": {"margin": 1}}.get(kind, {})
    ours, theirs = exported(state, kind, suffix, options), tmp_path / "command" / f"out{suffix}"
    finish(state.project)
    theirs.parent.mkdir()
    flags = [f"--{'format' if is_data else 'effect'}={kind}", *(f"--{name}={to}" for name, to in options.items())]
    run("export" if is_data else "render", state.project.file.path, "-o", theirs, *flags)

    def content(path):
        if suffix == ".mp4":
            return [np.asarray(frame).tobytes() for frame in followspot.open_video(path).frames()]
        return {file.name: file.read_bytes() for file in path.iterdir()} if path.is_dir() else path.read_bytes()

    assert content(ours) == content(theirs) and content(ours)


@pytest.mark.parametrize(
    ("kind", "suffix", "options", "names"),
    [
        ("nuke", ".nk", {}, ["nuke-1.nk", "nuke-2.nk"]),
        (
            "coco",
            ".json",
            {"dataset": True, "every": 50},
            ["annotations/instances_val.json", "images/val/frame_000050.jpg"],
        ),
    ],
)
def test_several_files_come_as_a_folder(state, kind, suffix, options, names):
    for _ in range(2):
        do(state.project, "add", 5, true_box(5))
    folder = exported(state, kind, suffix, options)
    assert {f"{folder.name}/{name}" for name in names} <= set(ZipFile(BytesIO(state.export.zipped())).namelist())


def test_a_refused_export_names_no_flag(state):
    do(state.project, "add", 5, true_box(5))
    with pytest.raises(AssertionError, match="`zoom` is from 1 to 50"):
        exported(state, "crop", ".mp4", {"zoom": 0.5})


@pytest.mark.parametrize(
    ("kind", "edit", "outdates"),
    [
        ("blur", ("add", 9, true_box(9)), True),
        ("blur", ("correct", 1, 9, true_box(9)), True),
        ("blur", ("mark_absent", 1, 9, 12), True),
        ("blur", ("remove", 1), True),
        ("blur", ("use_tracker", "oracle"), True),
        ("blur", ("rename", 1, "cat"), False),
        ("csv", ("rename", 1, "cat"), True),
        ("csv", ("correct", 2, 9, true_box(9)), False),  # which it leaves out
    ],
)
def test_an_export_is_outdated_by_what_would_change_it_until_that_is_undone(state, kind, edit, outdates):
    for _ in range(2):
        do(state.project, "add", 5, true_box(5))
    exported(state, kind, CATALOGUE[kind]["suffixes"][0], without=[2])
    assert [state.export.describe()[key] for key in ("holds", "leavesOut")] == [["Target 1"], ["Target 2"]]
    do(state.project, *edit)
    assert state.export.is_outdated == outdates
    state.project.undo()
    assert not state.export.is_outdated


def test_an_export_of_unfinished_work_is_outdated_by_more_tracking(state):
    stopped_on_frame_30(state.project)
    exported(state, "csv", ".csv", as_is=True)
    assert not state.export.is_outdated
    state.project.tracking.resume()
    finish(state.project)
    assert state.export.is_outdated


def test_a_waiting_export_takes_new_names_and_new_targets(state):
    held_on_frame_30(state.project)
    start_export(state, "csv", ".csv")
    do(state.project, "rename", 1, "../café: cat")
    do(state.project, "add", 9, true_box(9))
    Counting.gate.set()
    assert written(state).name == "clip-café-cat+Target-2.csv" and not state.export.is_outdated
    assert [(track.name, len(track)) for track in read_tracks(written(state)).tracks] == [
        ("../café: cat", 60),
        ("2", 60),
    ]


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_waiting_export_outlasts_opening_another_clip(state, clip, tmp_path, comes_back):
    held_on_frame_30(first := state.project)
    start_export(state, "csv", ".csv")
    opened(state, write_clip(tmp_path / "other.mp4", 5))
    if comes_back:
        assert opened(state, clip) is first
    Counting.gate.set()
    assert len(read_tracks(written(state)).tracks[0]) == 60
    finish(first)
    opened(state, write_clip(tmp_path / "third.mp4", 6))
    assert state.export is None


def test_a_cut_clips_blur_still_says_where_the_target_may_be_in_view(state, tmp_path):
    cut = write_clip(tmp_path / "cut.mp4", 60, container_options={"movflags": "faststart"})
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 5 // 6])
    stopped_on_frame_30(opened(state, cut))
    exported(state, "blur", ".mp4", {"when_lost": "box"}, as_is=True)
    _, unsure, damage = state.export.notes
    assert "frames 30-" in unsure and "may be in view" in unsure and "cut short" in damage


def test_a_failed_export_names_the_file_that_was_meant_and_leaves_nothing(state, tmp_path, monkeypatch):
    def full(tracks, path, *_, **__):
        path.touch()
        raise OSError(28, "No space left on device", str(path))

    do(state.project, "add", 5, true_box(5))
    finish(state.project)
    before = set(tmp_path.iterdir())
    monkeypatch.setattr("followspot.ui.exports.export", full)
    with pytest.raises(AssertionError):
        exported(state, "csv", ".csv")
    assert state.export.notes == [f"{tmp_path / 'clip-Target-1.csv'}: No space left on device"]
    assert set(tmp_path.iterdir()) == before


def test_a_cancelled_export_leaves_nothing(state, tmp_path):
    held_on_frame_30(state.project)
    before = set(tmp_path.iterdir())
    start_export(state, "blur", ".mp4")
    with pytest.raises(InputError, match="another export"):
        start_export(state, "csv", ".csv")
    state.export.cancel()
    assert state.export.status == "cancelled" and set(tmp_path.iterdir()) == before
