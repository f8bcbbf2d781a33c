import csv
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from footage import picture, run, true_box
from safetensors.torch import load_file, save_file

import followspot
from followspot import InputError
from followspot.boxes import iou
from followspot.networks.fourier import Fourier
from followspot.networks.losses import overlaps, ranking_loss
from followspot.networks.mobilenet import normalised
from followspot.networks.spot import SpotNet
from followspot.networks.weights import load_weights, save_weights
from followspot.trackers.runtime import CPU, WEIGHTS
from followspot.trackers.spot.network import Network
from followspot.trackers.spot.settings import LARGE, Settings
from followspot.training.checkpoints import Progress, load_checkpoint, save_checkpoint
from followspot.training.loop import Schedule, train
from followspot.training.muon import Muon
from followspot.training.run import MODELS, shipped, train_model
from followspot.training.spot import SpotRecipe, SpotTask, starting_network
from followspot.training.step import Task
from followspot.training.workers import Worker

SHIPPED = shipped("spot")
HERE = Worker(torch.device("cpu"))


@pytest.fixture(scope="module")
def finished(data, tmp_path_factory):
    """A run of the command on two processes."""
    folder = tmp_path_factory.mktemp("run")
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    options = ["--weights", "shipped", "--fine-tune", "--steps", "1", "--batch-size", "2", "--out", folder]
    subprocess.run(
        [*launch, "--nproc-per-node=2", "-m", "followspot", "train", "spot", "--data", data, *options], check=True
    )
    return folder


class Line(Task):
    """The smallest task: fit y = 3x."""

    def __init__(self, stop_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.network, self.steps, self.stop_at = torch.nn.Linear(1, 1), 0, stop_at

    def optimiser(self):
        return torch.optim.Adam(self.network.parameters(), 0.2)

    def forward(self, batch_size, held_out):
        self.steps += not held_out
        if self.steps == self.stop_at:
            raise KeyboardInterrupt
        x = torch.randn(batch_size, 1)
        return {"loss": (self.network(x) - 3 * x).square().mean()}

    def export(self, folder):
        (folder / "exported").touch()


def curves(folder):
    return list(csv.DictReader((folder / "curves.csv").read_text().splitlines()))


def test_a_resumed_run_equals_an_unbroken_one(tmp_path_factory):
    schedule = Schedule(steps=60, batch_size=8, warm_up_steps=2, validation_samples=8)
    whole, broken = (tmp_path_factory.mktemp(name) for name in ("whole", "broken"))
    train(unbroken := Line(), schedule, whole, HERE)
    with pytest.raises(KeyboardInterrupt):
        train(Line(stop_at=33), schedule, broken, HERE)
    train(resumed := Line(), schedule, broken, HERE)
    assert resumed.steps == 30
    assert resumed.network.weight.item() == unbroken.network.weight.item() == pytest.approx(3, abs=0.5)
    assert [row["held_out_loss"] for row in curves(broken)] == [row["held_out_loss"] for row in curves(whole)]


def test_a_checkpoint_restores_moments_in_their_weights_layout(tmp_path):
    def build():
        torch.manual_seed(0)
        network = torch.nn.Conv2d(2, 3, 3).to(memory_format=torch.channels_last)
        return network, torch.optim.AdamW(network.parameters(), fused=True)

    def step(network, optimiser):
        optimiser.zero_grad()
        network(torch.arange(18.0).view(1, 2, 3, 3)).sum().backward()
        optimiser.step()
        return network.weight

    step(*(unbroken := build()))
    save_checkpoint(tmp_path / "checkpoint", *unbroken, Progress())
    load_checkpoint(tmp_path / "checkpoint", *(resumed := build()))
    assert torch.equal(step(*resumed), step(*unbroken))


def test_a_finished_run_can_be_blended_with_its_start(tmp_path):
    schedule = Schedule(steps=20, batch_size=8, warm_up_steps=2, validation_samples=8)
    train(trained := Line(), schedule, tmp_path, HERE)
    train(blended := Line(), replace(schedule, keep=0.25), tmp_path, HERE)
    expected = 0.25 * Line().network.weight.item() + 0.75 * trained.network.weight.item()
    assert blended.steps == 0 and blended.network.weight.item() == pytest.approx(expected)


def test_the_time_budget_ends_a_run_with_an_export(tmp_path):
    train(Line(), Schedule(steps=10**9, batch_size=8, minutes=0.002, validation_samples=8), tmp_path, HERE)
    assert (tmp_path / "exported").exists()


def test_torchrun_trains_weights_that_track(finished, data):
    name = "out.weight"
    assert not torch.equal(load_file(finished / "checkpoint.safetensors")[name], load_file(SHIPPED)[name].float())
    rows = list(followspot.track(map(picture, range(12)), true_box(0), weights=finished))
    assert iou(rows[-1].box, true_box(11)) > 0.7
    with pytest.raises(InputError, match="no weights"):
        run("track", data / "take_1" / "video.mp4", "--box", "80,56,32,32", "--weights", data)


@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
def test_a_worker_leaves_no_thread_behind_to_abort_its_exit():
    script = """
import pathlib, torch
from followspot.training.workers import joined_worker
def gloo_threads():
    return sum("gloo" in path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm"))
with joined_worker():
    torch.optim.AdamW([torch.zeros(1, requires_grad=True)])
    assert gloo_threads()
assert not gloo_threads()
"""
    alone = {"WORLD_SIZE": "1", "RANK": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-c", script], env=os.environ | alone, check=True)


def test_a_short_run_learns_from_an_untrained_head(bank, tmp_path):
    torch.manual_seed(0)
    network = SpotNet(128)
    load_weights(SHIPPED, network)
    network.out.load_state_dict(SpotNet(128).out.state_dict())
    save_weights(tmp_path / "start.safetensors", network)
    task = SpotTask(SpotRecipe(fine_tune=True), bank, [], tmp_path / "start.safetensors")
    task.export = lambda folder: None
    train(task, Schedule(45, 2, warm_up_steps=3, validations=1, validation_samples=16), tmp_path, HERE)
    before, after = curves(tmp_path)
    assert float(after["held_out_loss"]) < 0.7 * float(before["held_out_loss"])
    assert float(after["held_out_iou"]) > float(before["held_out_iou"]) + 0.1


def test_the_checkpoint_that_tracked_best_is_the_result(tmp_path):
    task, weights, lines = Line(), [], []

    def validate():
        weights.append(task.network.weight.item())
        return {"auc": [0.9, 0.5, 0.7, 0.6][len(weights) - 1]}

    task.validate = validate
    train(
        task, Schedule(9, 8, warm_up_steps=2, validations=3, validation_samples=8), tmp_path, HERE, report=lines.append
    )
    assert task.network.weight.item() == weights[2] != weights[3]
    assert "step 6" in lines[-1] and "from 0.900 to 0.700, so the starting weights are no worse" in lines[-1]


def test_a_run_is_validated_by_tracking(finished):
    assert all(float(row["held_out_auc"]) > 0.6 for row in curves(finished))


def test_muon_steps_equally_far_in_every_direction():
    weight = torch.nn.Parameter(torch.zeros(16, 32, 1, 1))
    weight.grad = (torch.eye(16, 32) * torch.logspace(0, -1.5, 16)[:, None])[..., None, None]
    Muon([weight], lr=1, weight_decay=0).step()
    steps = -weight.detach()[..., 0, 0].diagonal()
    assert steps.min() > 0.5 * steps.max() and weight.square().mean().sqrt().item() == pytest.approx(0.2, rel=0.25)


def test_added_footage_makes_another_run(data, finished, tmp_path):
    shutil.copytree(data, more := tmp_path / "data")
    shutil.copytree(data / "take_1", more / "take_4")
    with pytest.raises(InputError, match="other data"):
        train_model([more], finished, SpotRecipe(fine_tune=True), Schedule(1, 2), SHIPPED)


def test_weights_of_a_later_version_are_refused(tmp_path):
    save_file(load_file(SHIPPED), tmp_path / "weights", {"format": "2"})
    with pytest.raises(InputError, match="version 2, from a newer"):
        load_weights(tmp_path / "weights", SpotNet(128))


def test_a_folder_of_another_run_or_of_other_files_is_left_alone(data, finished):
    with pytest.raises(InputError, match="another recipe"):
        train_model([data], finished, SpotRecipe(rate=1), Schedule(1, 1), SHIPPED)
    with pytest.raises(InputError, match="not empty"):
        run("train", "spot", "--data", data, "--out", data)


@pytest.mark.parametrize("settings", [Settings(), LARGE], ids=lambda settings: settings.graphs)
@torch.no_grad()
def test_the_shipped_graphs_agree_with_pytorch(settings):
    recipe, _ = MODELS[settings.graphs]
    network = starting_network(recipe, shipped(settings.graphs)).eval()
    graphs, box = (
        Network(WEIGHTS / settings.graphs, 1, CPU, recipe.context, brighten=False),
        np.array([96.0, 72, 32, 32]),
    )
    first, later = (graphs.look(picture(index), box) for index in (0, 3))
    cells = graphs.predict(later, graphs.first_memory(first, box))

    old, new = (network.features(normalised(torch.tensor(v.pixels).permute(2, 0, 1)[None])) for v in (first, later))
    lessons = [
        network.remember(old.coarse, old.signal, torch.tensor(first.local(box[None])), torch.tensor([flag]))
        for flag in (1.0, 0.0)
    ]
    response = network.respond(new.signal, torch.stack([lessons[0].cross / lessons[0].auto] * 2, 2))
    logits, boxes = network.decode(network.predict(new, response, torch.cat([each.tokens for each in lessons], -1)))
    best = int(logits.argmax())
    assert np.corrcoef(later.coarse.ravel(), new.coarse.ravel())[0, 1] > 0.95
    assert abs(cells.scores - logits[0].sigmoid().numpy()).max() < 0.12
    assert cells.boxes[:, best] == pytest.approx(boxes[0, :, best].numpy(), abs=1.5)


def test_matrix_transforms_equal_the_fft():
    maps = torch.randn(2, 3, 12, 12, generator=torch.Generator().manual_seed(0))
    fourier = Fourier(12)
    expected = torch.view_as_real(torch.fft.fft2(maps)[:, :, :7]).flatten(2, 3).permute(0, 2, 3, 1)
    assert torch.allclose(fourier(maps), expected, atol=1e-4)
    assert torch.allclose(fourier.inverse(fourier(maps)), maps, atol=1e-5)


def test_losses_match_values_worked_by_hand():
    plain, generalised = overlaps(torch.tensor([[0.0, 0, 2, 2]]), torch.tensor([[1.0, 1, 2, 2]]))
    assert (plain.item(), generalised.item()) == pytest.approx((1 / 7, 1 / 7 - 2 / 9))
    # Of four ordered pairs, one counts: a gap of 0.5 times a shortfall of 1.25.
    assert ranking_loss(torch.tensor([[0.0, 0.25]]), torch.tensor([[0.75, 0.25]]), 0.1).item() == 0.5 * 1.25 / 4
