import pytest
import torch

from followspot.networks import dinov2
from followspot.networks.spot import SpotNet
from followspot.networks.spot_large import FULL_RANK, LargeNet, Shape
from followspot.networks.weights import read_tensors, save_weights, write_tensors
from followspot.training import spot


@pytest.fixture
def published(monkeypatch):
    """Seeded values stand in for DINOv2's."""

    def load_dinov2(network, weights):
        for number, name in enumerate(sorted(network.published)):
            network.get_parameter(name).detach().normal_(0, 0.02, generator=torch.Generator().manual_seed(number))

    monkeypatch.setattr(LargeNet, "load_dinov2", load_dinov2)
    monkeypatch.setattr(spot, "pretrained_weights", lambda name: {})


def assert_same(first, second):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), atol=1e-3, rtol=1e-3)


def test_only_what_was_learned_is_stored(published, tmp_path):
    network = spot.starting_network(spot.LARGE, None)
    network.layers[0].query.up.detach().normal_()
    save_weights(path := tmp_path / "weights", network)
    assert path.stat().st_size < 9e6
    assert_same(spot.starting_network(spot.LARGE, path), network)


def test_a_correction_adds_to_its_fixed_matrix():
    layer, x = dinov2.CorrectedLinear(4, 3, 2), torch.randn(5, 4)
    before = layer(x)
    assert torch.allclose(before, x @ layer.weight.T + layer.bias, atol=1e-6)
    before.sum().backward()
    assert layer.weight.grad is None and layer.up.grad.abs().min() > 0


@pytest.mark.parametrize("is_checkpoint", [False, True])
def test_weights_whose_joint_layers_learned_in_full_still_open(published, tmp_path, is_checkpoint):
    network = LargeNet(160, FULL_RANK)
    network.load_dinov2({})
    stored = {name.replace("encoder.", "published."): each for name, each in network.state_dict().items()}
    stored = {name: each for name, each in stored.items() if is_checkpoint or not name.startswith("published.")}
    assert stored["layers.3.widen.weight"].shape == (1536, 384) and stored["marks.3.weight"].shape == (768, 64)
    write_tensors(tmp_path / "old", stored)
    save_weights(tmp_path / "again", opened := spot.starting_network(spot.LARGE, tmp_path / "old"))
    assert torch.equal(opened.layers[3].widen.weight, stored["layers.3.widen.weight"])
    assert set(read_tensors(tmp_path / "again")[0]) == {name for name in stored if not name.startswith("published.")}


def test_weights_of_the_small_network_still_open_as_spot_large(tmp_path):
    save_weights(tmp_path / "old", network := SpotNet(160))
    assert_same(spot.starting_network(spot.LARGE, tmp_path / "old"), network)


def test_the_corrections_of_every_layer_learn(published):
    network = LargeNet(64, Shape(2, 1, 4))
    seen = network.features(torch.randn(2, 3, 64, 64))
    tokens = network.tokens(seen.coarse, torch.full((2, 4), 32.0), torch.ones(2))
    network.predict(seen, torch.randn(2, 2, 8, 8), tokens).square().sum().backward()
    assert [bool(each.grad.any()) for name, each in network.named_parameters() if name.endswith(".up")] == [True] * 15
