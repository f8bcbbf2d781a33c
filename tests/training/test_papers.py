"""Training FFTNet and RankingT."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from evaluation.samples import path_of, write_vot
from footage import picture, run, true_box

import followspot
from followspot import InputError
from followspot.boxes import iou
from followspot.crops import crop
from followspot.datasets import Sequence
from followspot.datasets.overlap import overlaps_otb
from followspot.networks.mobilenet import normalised
from followspot.networks.rankingt import CropLayers
from followspot.networks.resnet import ResNet18
from followspot.networks.weights import read_tensors
from followspot.training import rankingt
from followspot.training.augment import Dice
from followspot.training.bank import read_bank
from followspot.training.distilling import distil
from followspot.training.episodes import EpisodeSampler
from followspot.training.fftnet import FFTNetRecipe, labels
from followspot.training.loop import Schedule, train
from followspot.training.material import Kind
from followspot.training.pairs import PairSampler, laplace_motion
from followspot.training.run import MODELS, shipped, train_model
from followspot.training.workers import Worker

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    folder, schedule = tmp_path_factory.mktemp("fftnet"), Schedule(2, 2, validation_samples=2)
    train_model([data], folder, FFTNetRecipe(augment=True), schedule, shipped("fftnet"))
    return folder


def test_fftnet_exports_weights_that_track(trained):
    rows = list(followspot.track(map(picture, range(12)), true_box(0), tracker="fftnet", weights=trained))
    assert iou(rows[-1].box, true_box(11)) > 0.7


def test_fftnet_learns_from_random_weights(bank, tmp_path):
    torch.manual_seed(0)
    task = FFTNetRecipe().task(bank, [], None)
    task.export = lambda folder: None
    train(task, Schedule(30, 3, warm_up_steps=2, validations=2, validation_samples=4), tmp_path, Worker(CPU))
    _, early, late = csv.DictReader((tmp_path / "curves.csv").read_text().splitlines())
    assert float(late["loss"]) < 0.9 * float(early["loss"])


def test_labels_are_a_disc_about_the_displaced_centre():
    (wanted,) = labels(torch.tensor([[10 / 81, -5 / 81]]), torch.tensor([1.1]))
    assert (wanted == 1).nonzero().tolist() == [[34, 50], [35, 49], [35, 50], [35, 51], [36, 50]]
    assert wanted.abs().eq(1).all()


def test_the_motion_model_has_the_papers_scales_and_limits():
    torch.manual_seed(0)
    shift, growth = laplace_motion(Dice(100_000, CPU), torch.tensor([0.2, 0.9]))
    assert shift[:, 0].abs().mean() == pytest.approx(0.2 / 5, rel=0.02) and 0.49 < shift.abs().max() <= 0.5
    assert (growth - 1).abs().median() == pytest.approx(np.log(2) / 15, rel=0.03) and (growth - 1).abs().max() <= 0.3


def marked_pairs(bank, augment, count):
    """Pairs whose targets have a bright square in the middle, and whose scenes are dark."""
    torch.manual_seed(0)
    pixels = bank.pixels.clone() & ~0xFFFFFF
    for (first, width, height, mask), (x, y, _, _) in zip(bank.places, bank.boxes.round().long(), strict=True):
        pixels[first : first + width * height].view(height, width)[y - 6 : y + 6, x - 6 : x + 6] |= 0xFFFFFF * (
            mask > 0
        )
    places = bank.places * torch.tensor([1, 1, 1, 0])  # so that nothing is cut out onto another marked picture
    return PairSampler(replace(bank, pixels=pixels, places=places), augment, video_share=0)(count, False)


def bright(images):
    return images.mean(1) > (images.mean(1).amax((1, 2), True) + images.mean((1, 2, 3))[:, None, None]) / 2


@pytest.mark.parametrize("augment", [False, True])
def test_a_pairs_misfit_is_how_much_its_target_grew_or_shrank(bank, augment):
    pairs = marked_pairs(bank, augment, 48)
    seen = (bright(pairs.searched).sum((1, 2)) / bright(pairs.targets).sum((1, 2))).log().abs() / 2
    assert (seen - pairs.misfits).abs().median() < 0.6 * seen.median()


@pytest.mark.parametrize("augment", [False, True])
def test_a_pairs_shift_is_where_its_target_is(bank, augment):
    pairs = marked_pairs(bank, augment, 16)
    for images, shifts in ((pairs.targets, 0 * pairs.shifts), (pairs.searched, pairs.shifts)):
        centres = torch.stack([each.nonzero().float().mean(0).flip(0) for each in bright(images)])
        assert ((centres + 0.5) / 103 - 0.5 - shifts).abs().median() < 0.015


def test_video_pairs_move_as_the_footage_does(bank):
    torch.manual_seed(0)
    steps = np.diff([true_box(index)[:2] for index in range(12)], axis=0)
    shifts = PairSampler(bank, augment=False, video_share=1)(20, False).shifts.numpy() * 64
    assert abs(shifts[:, None] - steps).max(2).min(1).max() < 0.01


def test_hard_pairs_often_leave_the_scene_in_place_while_the_target_moves(bank):
    torch.manual_seed(0)
    pairs = PairSampler(bank, augment=True, video_share=0)(48, False)
    borders = torch.stack(pairs[:2]).mean(2)[..., :6, :].flatten(2)
    likeness = torch.cosine_similarity(*(borders - borders.mean(2, keepdim=True)))
    assert ((likeness > 0.7) & (pairs.shifts.abs().amax(1) > 0.1)).float().mean() > 0.1


def test_videos_that_are_in_otb_are_left_out(tmp_path):
    for name in ("basketball", "bag", "ball1"):
        write_vot(tmp_path / "vot" / name, path_of(4))
    recipe, schedule = rankingt.RankingRecipe(), Schedule(0, 1, validation_samples=1)
    train_model([tmp_path / "vot"], tmp_path / "run", recipe, schedule, shipped("rankingt"))
    assert (read_bank(tmp_path / "run", CPU).kinds == Kind.VIDEO).sum() == 2
    names = (("01-Light_video00016", "alov"), ("01-Light_video00017", "alov"), ("car", "plain"))
    assert [overlaps_otb(Sequence(name, None, None, kind)) for name, kind in names] == [True, False, False]


def test_each_video_trains_a_branch_of_its_own(bank):
    torch.manual_seed(0)
    task = MODELS["rankingt"][0].task(bank, [], shipped("rankingt"))
    task(1, held_out=False)["loss"].backward()
    assert task.branches.num_embeddings == 1 + 2 and task.branches.weight.grad.any(1).sum() == 1
    assert all(weight.grad.any() for weight in task.shared.layers.parameters())


def test_pretraining_cuts_the_crops_that_tracking_cuts():
    frame, boxes = picture(0, 640, 360)[:200, :200], torch.tensor([[20.5, 30, 60, 90], [70, 41.2, 100, 50]])
    images = torch.from_numpy(np.stack([frame * 0, frame])).permute(0, 3, 1, 2).float()
    ours = rankingt.crops_of(images, boxes.expand(2, 2, 4), 107)[2:].permute(0, 2, 3, 1).numpy()
    assert abs(ours - [crop(frame, box, 107, 107) for box in boxes.tolist()]).max() < 2


def test_pretraining_rankingt_fast_reaches_its_first_convolution(bank):
    torch.manual_seed(0)
    task = MODELS["rankingt-fast"][0].task(bank, [], None)
    task(2, held_out=False)["loss"].backward()
    assert next(task.layers.parameters()).grad.any() and task.network.dense[0].weight.grad.any()


def test_the_command_pretrains_without_ranking(data, tmp_path):
    options = ["--weights", "shipped", "--fine-tune", "--no-ranking", "--steps", 2, "--batch-size", 2]
    run("train", "rankingt-fast", "--data", data, *options, "--out", tmp_path / "run")
    before, after = (
        read_tensors(file)[0] for file in (shipped("rankingt-fast"), tmp_path / "run" / "weights.safetensors")
    )
    assert all(torch.equal(before[name], after[name]) == name.startswith("layers.") for name in before)
    shutil.move(tmp_path / "run", tmp_path / "moved")
    frames, options = map(picture, range(6)), {"weights": tmp_path / "moved", "without": "ranking"}
    assert (
        iou(list(followspot.track(frames, true_box(0), tracker="rankingt-fast", **options))[-1].box, true_box(5)) > 0.6
    )
    with pytest.raises(InputError, match="fftnet has no --no-ranking"):
        run("train", "fftnet", "--data", data, "--no-ranking")


@torch.no_grad()
def test_distilled_layers_copy_their_teacher(bank):
    torch.manual_seed(0)
    resnet = ResNet18()
    images, layers = normalised(EpisodeSampler(bank, 128, 2.7)(4, False).images), CropLayers()
    distil(resnet, layers, images)
    ours = layers(images).view(16, 512, 4, 4)[:, :256].movedim(1, 0).flatten(1)
    theirs = resnet(images[..., 5:, 5:])[1][..., 2:6, 2:6].movedim(1, 0).flatten(1)
    liveliest = theirs[theirs.var(1).argmax()]
    assert max(np.corrcoef(row, liveliest)[0, 1] for row in ours[:10]) > 0.8
