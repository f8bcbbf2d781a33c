"""The bank, and the samples that are cut from it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from footage import texture

from followspot.crops import crop
from followspot.datasets import Sequence
from followspot.training.bank import read_bank, write_bank
from followspot.training.episodes import FRAMES, EpisodeSampler
from followspot.training.material import Kind, Material, Track, held_out_sequences
from followspot.training.views import Pose, bounds, cut, rotation


def bank_of(folder, picture, *boxes, kind=Kind.BOXED):
    tracks = [Track(np.array([box], float), kind, 1, kind == Kind.MASKED) for box in boxes]
    write_bank(folder, [Material([picture], tracks, held_out) for held_out in (False, True)])
    return read_bank(folder, torch.device("cpu"))


@pytest.mark.parametrize("side", [90, 300])
def test_training_cuts_the_crop_that_a_tracker_would(tmp_path, side):
    picture = texture(0, 400, 400, 6)
    bank = bank_of(tmp_path, np.pad(picture, ((0, 0), (0, 0), (0, 1))), (170, 170, 60, 60))
    ours = cut(bank, torch.tensor([0]), Pose.upright(torch.zeros(1, 2), torch.tensor([[1 / side]])), 64).image
    theirs = crop(picture, (200 - side / 2, 200 - side / 2, side, side), 64, 64)
    assert abs(ours[0].permute(1, 2, 0).numpy() * 255 - theirs).max() < 2


def test_a_turned_masks_box_is_the_box_of_its_pixels(tmp_path):
    picture = np.zeros((100, 100, 4), np.uint8)
    picture[44:56, 20:80, 3] = picture[30:56, 70:80, 3] = 1
    bank, items = bank_of(tmp_path, picture, (20, 30, 60, 26), kind=Kind.MASKED), torch.zeros(9, dtype=torch.long)
    pose = Pose(torch.full((9, 2), 0.5), rotation(torch.linspace(0, 5, 9)) / 100, torch.zeros(9))
    boxes = bounds(bank.outlines[items] * bank.boxes[items, None, 2:] @ pose.matrix.mT + 0.5) * 100
    for box, mask in zip(boxes, cut(bank, items, pose, 100).mask[:, 0], strict=True):
        seen = bounds((mask > 0.5).nonzero().flip(1)[None] + 0.5)[0] + torch.tensor([0, 0, 1, 1])
        assert box.tolist() == pytest.approx(seen.tolist(), abs=2.5)


def test_large_pictures_are_stored_small_and_boxes_follow(tmp_path):
    picture = np.zeros((2000, 3000, 4), np.uint8)
    picture[900:1100, 500:700] = 255
    bank = bank_of(tmp_path, picture, (500, 900, 200, 200))
    assert len(bank.pixels) < 2 * 520**2
    image = cut(bank, torch.tensor([0]), Pose.upright(torch.zeros(1, 2), 0.5 / bank.boxes[:1, 2:]), 32).image
    assert image[..., 9:23, 9:23].min() > 0.99 and image[..., :7, :].max() == 0


def test_episodes_put_boxes_on_their_targets_and_aim_at_real_rivals(tmp_path):
    picture = np.zeros((200, 300, 4), np.uint8)
    picture[85:115, 90:120, 0] = picture[85:115, 150:180, 2] = 255
    bank = bank_of(tmp_path, picture, (90, 85, 30, 30), (150, 85, 30, 30))
    assert bank.rivals[:2].tolist() == [[60, 0], [-60, 0]]
    torch.manual_seed(0)
    episodes = EpisodeSampler(replace(bank, weights=torch.tensor([1.0, 0, 1, 0])), 64, 2.7)(60, False)
    redness = episodes.images[:, 0] - episodes.images[:, 2]
    x, y = episodes.boxes[:, :2].long().clamp(0, 63).T
    assert (redness[torch.arange(len(x)), y, x][episodes.present] > 20).float().mean() > 0.7  # some are grey or covered
    assert 0.08 < (redness[60:, 28:36, 28:36].amin((1, 2)) < -20).float().mean() < 0.4
    assert 0.05 < (~episodes.present[60:]).float().mean() < 0.35 and episodes.present[:60].all()


def test_a_search_remembers_another_frame_of_its_own_episode_that_shows_the_target(bank):
    torch.manual_seed(0)
    episodes, searches = EpisodeSampler(bank, 32, 2.7)(50, False), torch.arange(50, FRAMES * 50)
    assert (episodes.recent % 50 == searches % 50).all() and (episodes.recent != searches).all()
    assert episodes.present[episodes.recent].all() and (episodes.recent >= 50).float().mean() > 0.5


def test_the_recent_boxs_error_in_size_is_in_the_searched_crop_too(bank):
    torch.manual_seed(0)
    episodes = EpisodeSampler(bank, 32, 2.7)(200, False)
    later = episodes.recent >= 200
    too_large = (episodes.recent_boxes[:, 2:] / episodes.boxes[episodes.recent, 2:]).log().mean(1)[later]
    shown_size = episodes.boxes[200:, 2:].log().mean(1)[later]
    assert np.corrcoef(too_large, shown_size)[0, 1] < -0.6


def test_held_out_footage_never_reaches_training(bank):
    assert bank.held_out[bank.kinds == Kind.VIDEO].tolist().count(True) == 1
    pixels = torch.zeros_like(bank.pixels)
    for start, length in zip(bank.starts[bank.held_out], bank.lengths[bank.held_out], strict=True):
        for first, width, height, _ in bank.places[start : start + length]:
            pixels[first : first + width * height] = 0xFFFFFF
    samplers = [EpisodeSampler(replace(bank, pixels=each), 32, 2.7) for each in (pixels, pixels * 0)]
    for held_out in (False, True):
        batches = [(torch.manual_seed(0), sample(60, held_out))[1].images for sample in samplers]
        assert torch.equal(*batches) != held_out


@pytest.mark.parametrize("pattern", ["clip{}@0.1 clip{}@0.2 clip{}@96", "Jog{}.1 Jog{}.2", "group{}_1 group{}_4"])
def test_one_scenes_sequences_are_held_out_together(pattern):
    names = [name.format(number) for number in range(24) for name in pattern.split()]
    held_out = [each.name for each in held_out_sequences([Sequence(name, None, None) for name in names])]
    size = len(pattern.split())
    assert len(held_out) == 2 * size and len({names.index(name) // size for name in held_out}) == 2
