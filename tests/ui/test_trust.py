"""The page tracks stretches one by one, yet checks them against each other as a whole run does."""

import pytest
from engine.test_disputes import astray
from footage import true_box
from page_model import as_csv, do, finish, opened
from PIL import Image
from trackers.scenes import TARGET, scene

import followspot
from followspot.trackers import TRACKERS
from followspot.ui.state import ServerState


def test_a_correction_that_leads_astray_leaves_doubt(state, clip, monkeypatch):
    monkeypatch.setitem(TRACKERS, "spot", astray({30: range(40, 50)}))
    project = state.project
    do(project, "add", 10, true_box(10))
    finish(project)
    do(project, "correct", 1, 30, true_box(30))
    finish(project)
    assert project.snapshot().tracks[0].doubtful().spans() == [range(40, 50)]
    assert as_csv(project.snapshot().rows()) == as_csv(followspot.track(clip, targets=project.setup.targets.values()))


@pytest.mark.usefixtures("clip")  # for its home folder, where the page remembers footage
def test_targets_that_are_added_one_by_one_do_not_share_an_object(tmp_path):
    path, other = [(60 + 8 * min(number, 20), 140, 40, 40) for number in range(40)], (220, 140, 40, 40)
    (folder := tmp_path / "frames").mkdir()
    for number, box in enumerate(path):
        Image.fromarray(scene((TARGET, box), (TARGET, other))).save(folder / f"{number}.bmp")
    opened(state := ServerState(), folder)
    for frame, box in ((0, path[0]), (2, other)):
        do(state.project, "add", frame, box)
        finish(state.project)
    assert sorted(track.at(39).is_doubtful for track in state.project.snapshot().tracks) == [False, True]
    state.close()
