import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from footage import picture, texture, true_box, write_clip
from PIL import Image
from transformers import Sam2VideoInferenceSession

from followspot import open_video
from followspot.boxes import iou
from followspot.datasets import load_sequences
from followspot.errors import FollowspotError
from followspot.labelling import dataset
from followspot.labelling.masks import believed, bounds, head_of
from followspot.labelling.shots import shots
from followspot.networks.pretrained import model_folder
from followspot.networks.sam import Sam
from followspot.video import as_video

FILMED = Path(__file__).parents[3] / "shared/data/train/video/davis-car-turn"


@pytest.fixture
def calls(monkeypatch):
    """The shots that a stand-in teacher was given. It fails once it has had `calls.limit`."""

    class Calls(list):
        limit = None

    class Teacher:
        def __init__(self, *models):
            pass

        def label(self, images):
            if len(seen) == seen.limit:
                raise KeyboardInterrupt
            seen.append(images)
            return [np.tile([10.0, 20, 30, 40], (len(images), 1))]

    seen = Calls()
    monkeypatch.setattr(dataset, "Teacher", Teacher)
    return seen


def test_shots_are_thinned_and_end_at_a_cut():
    frames = [picture(index) for index in range(60)] + [texture(7, *picture(0).shape[1::-1], 30)] * 60
    first, second = shots(as_video(frames, fps=30))
    assert first.numbers == list(range(0, 60, 5)) and second.numbers == list(range(60, 120, 5))


def test_a_broken_run_resumes_within_a_clip_and_new_clips_are_added(tmp_path, calls):
    (clips := tmp_path / "clips").mkdir()
    write_clip(clips / "long.mp4", 260)
    calls.limit = 1
    with pytest.raises(KeyboardInterrupt):
        dataset.label_clips([clips], tmp_path / "data")
    calls.limit = None
    assert dataset.label_clips([clips], tmp_path / "data").tracks == len(calls) == 3
    (clips / "more").mkdir()
    write_clip(clips / "more" / "long.mp4", 12)
    outcome = dataset.label_clips([clips], tmp_path / "data")
    assert (outcome.clips, outcome.tracks, len(calls)) == (2, 4, 4)
    sequences = load_sequences(tmp_path / "data")
    assert sorted(len(list(each.frames())) for each in sequences) == sorted(map(len, calls))
    assert {json.loads(path.read_text())["origin"] for path in tmp_path.glob("data/*/labels.json")} == {
        "model-labelled"
    }


def test_it_goes_on_past_a_bad_clip(tmp_path, calls):
    (tmp_path / "a.mp4").write_text("not a video")
    write_clip(tmp_path / "b.mp4", 12)
    outcome = dataset.label_clips([tmp_path / name for name in ("a.mp4", "gone.mp4", "b.mp4")], tmp_path / "data")
    assert outcome.clips == 1 and ["a.mp4" in outcome.failures[0], "gone.mp4" in outcome.failures[1]] == [True, True]


@pytest.mark.parametrize("model, cause", [("nobody/nothing", "cannot be downloaded"), (".", "has no config.json")])
def test_a_missing_model_or_network_gets_one_line(tmp_path, model, cause):
    write_clip(tmp_path / "clip.mp4", 12)
    command = [sys.executable, "-m", "followspot", "label", "clip.mp4", "-o", "data", "--segmenter", model]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"HF_HUB_OFFLINE": "1"}, capture_output=True, text=True
    )
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1 and cause in done.stderr


def test_a_mask_that_jumps_or_flickers_is_not_believed():
    boxes = np.array([true_box(index) for index in range(20)], float)
    boxes[5, 2] *= 2
    boxes[15:, 0] += 200
    kept = believed(boxes, np.full(20, 0.9), np.full(20, 8))
    assert np.flatnonzero(np.isnan(kept[:, 0])).tolist() == [5, *range(15, 20)]
    assert believed(boxes, np.full(20, 0.65), np.full(20, 8)) is None


def test_a_head_ends_at_the_shoulders():
    person = torch.full((64, 64), -10.0)
    person[10:22, 27:37] = person[22:60, 20:44] = 10
    assert bounds(head_of(person, 1)[None])[0][0] * 64 == pytest.approx([27, 10, 10, 12], abs=0.3)


@pytest.fixture
def models():
    try:
        for name in (dataset.SAM, dataset.DETR):
            model_folder(name)
    except FollowspotError as error:
        pytest.skip(str(error))


def test_following_things_together_agrees_with_the_models_own_loop(models):
    sam, images = Sam(dataset.SAM, torch.device("cpu"), 128), [picture(4 * index) for index in range(5)]
    model, first = sam._model, torch.full((2, 32, 32), -10.0)
    first[0, 12:20, 13:19] = first[1, 2:9, 2:12] = 10
    *_, last = sam.follow(images, first)

    model.num_maskmem, session = 3, Sam2VideoInferenceSession(dtype=model.dtype)
    for number, mask in enumerate(sam._enlarged(first) > 0):
        session.add_mask_inputs(session.obj_id_to_idx(number), 0, mask[None])
    session.obj_with_new_inputs = [0, 1]
    *_, own = [model(session, frame=sam._input(image)) for image in images]
    tolerance = 0.02 if model.dtype == torch.float32 else 0.5
    assert last.presence.tolist() == pytest.approx(own.object_score_logits.flatten().tolist(), abs=tolerance)
    assert (last.logits > 0).any() and ((last.logits > 0) != (own.pred_masks[:, 0] > 0)).sum() < 8


@pytest.mark.skipif(not FILMED.exists(), reason="the research footage is not here")
def test_the_teachers_boxes_agree_with_the_datasets_own(tmp_path, models):
    (folder := tmp_path / "car").mkdir()
    for frame in open_video(FILMED / "video.mp4").frames(0, 8):
        Image.fromarray(np.asarray(frame)).save(folder / f"{frame.index}.png")
    dataset.label_clips([folder], tmp_path / "data")
    shutil.rmtree(folder)  # the dataset stands alone
    truth = load_sequences(FILMED)[0].boxes[:8]
    assert max(iou(each.boxes, truth).min() for each in load_sequences(tmp_path / "data")) > 0.75
