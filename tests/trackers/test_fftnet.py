import numpy as np
import pytest
import torch
from footage import picture, texture, true_box
from trackers.scenes import GROUND, TARGET, follow, scene

import followspot
from followspot.boxes import Box, iou
from followspot.crops import crop
from followspot.demo import _Scene, balloon_box
from followspot.networks.fftnet import FFTNet
from followspot.networks.fourier import Fourier, conjugate_product
from followspot.networks.losses import logistic_loss
from followspot.networks.mobilenet import normalised
from followspot.networks.weights import load_weights
from followspot.trackers.fftnet import crop_side, find_peak
from followspot.trackers.runtime import WEIGHTS, load_graph

BOX = (100, 120, 40, 40)


def direct_correlation(first, second, reach):
    shifts = range(-reach, first.shape[-1] - reach)
    rows = [[(first * second.roll((-y, -x), (2, 3))).sum((2, 3)) for x in shifts] for y in shifts]
    return torch.stack([torch.stack(row, -1) for row in rows], -2)


def test_the_layers_have_the_shapes_of_table_1():
    network, shapes = FFTNet(), []
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.MaxPool2d | torch.nn.ConvTranspose2d):
            layer.register_forward_hook(
                lambda _, inputs, output: shapes.append((*inputs[0].shape[1:3], len(output[0])))
            )
    assert network(*torch.zeros(2, 1, 3, 103, 103)).shape == (1, 81, 81)
    shared = [(3, 103, 64), (64, 103, 64), (64, 51, 64), (64, 51, 32)]
    assert shapes == [*shared, (64, 51, 64), (64, 51, 64), (64, 25, 64), (64, 25, 10), (1, 41, 1)]


def test_pooling_first_equals_the_published_order():
    torch.manual_seed(0)
    block, image = FFTNet().shared[0].eval(), torch.randn(1, 3, 21, 21)
    convolution, pool, activation, norm = block
    assert torch.equal(block(image), pool(norm(activation(convolution(image)))))


def test_the_networks_correlations_equal_direct_computation():
    network = FFTNet()
    first, second = torch.randn(2, 1, 2, 51, 51, generator=torch.Generator().manual_seed(0))
    a, b = ((x - x.mean((2, 3), True)) / (51 * (x.var((2, 3), False, True) + 0.01).sqrt()) for x in (first, second))
    expected = torch.cat([direct_correlation(a, a, 25), direct_correlation(a, b, 25)], 1)
    assert torch.allclose(network.correlations(network.template(first), second), expected, atol=1e-5)


@pytest.mark.parametrize("side", [5, 6])
def test_the_gradient_through_the_transforms_equals_the_direct_one(side):
    fourier = Fourier(side, roll=2)
    maps = torch.randn(2, 2, 3, side, side, generator=torch.Generator().manual_seed(0), requires_grad=True)
    through = fourier.inverse(conjugate_product(fourier(maps[0]), fourier(maps[1])))
    ours, direct = (torch.autograd.grad(each.sin().sum(), maps)[0] for each in (through, direct_correlation(*maps, 2)))
    assert torch.allclose(ours, direct, atol=1e-4)


def test_the_loss_matches_a_value_worked_by_hand():
    logits, labels = torch.tensor([0, np.log(3), np.log(3)]), torch.tensor([1, 1, -1])
    assert logistic_loss(logits, labels).item() == pytest.approx(np.log(2 * 4 / 3 * 4) / 3)


def test_the_peak_is_the_weighted_mean_above_nine_tenths():
    response = np.zeros((81, 81))
    response[40, 50:53] = 1, 0.95, 0.89
    response[0, :8] = 0.5
    peak = find_peak(response)
    assert peak.shift * 81 == pytest.approx([10 + 0.95 / 1.95, 0])
    share = 8 / (81 * 81 - 25)
    assert peak.psr == pytest.approx((1 - share / 2) / (0.5 * np.sqrt(share * (1 - share))))


# int8's ranges are set on photos, so it follows the peak's shape less closely on drawn scenes.
@pytest.mark.parametrize(
    "draw, box, likeness", [(_Scene().draw, balloon_box(0), 0.95), (picture, Box(*true_box(0)), 0.9)]
)
@torch.no_grad()
def test_the_shipped_graphs_agree_with_pytorch(draw, box, likeness):
    network, folder = FFTNet().eval(), WEIGHTS / "fftnet"
    load_weights(folder / "weights.safetensors", network)
    region = Box.around(*box.centre, *[crop_side(box.w, box.h)] * 2)
    crops = np.array([crop(np.asarray(draw(index)), region, 103, 103)[None] for index in (0, 2)])
    spectrum, auto = load_graph(folder / "template.onnx").run(
        None, {"image": crops[0], "window": np.ones((1, 51, 51), "f4")}
    )
    (ours,) = load_graph(folder / "respond.onnx").run(None, {"image": crops[1], "spectrum": spectrum, "auto": auto})
    expected = network(*normalised(torch.tensor(crops).permute(0, 1, 4, 2, 3))).sigmoid().numpy()
    assert np.corrcoef(ours.ravel(), expected.ravel())[0, 1] > likeness
    assert find_peak(ours[0]).shift == pytest.approx(find_peak(expected[0]).shift, abs=1 / 81)


def test_it_follows_at_a_fixed_size_and_knows_a_blank_frame():
    truth = [(100 + 3 * index, 120 - 2 * index, 40, 40) for index in range(30)]
    boxes, lost = follow([scene((TARGET, box)) for box in truth] + [GROUND * 0], BOX, "fftnet")
    assert iou(boxes[:-1], truth).min() > 0.8 and (boxes[:, 2:] == 40).all()
    assert lost.tolist() == [False] * 30 + [True]


@pytest.mark.parametrize("end", [30, 54])
def test_three_scales_follow_the_size(end):
    truth = [(200 - side / 2, 160 - side / 2, side, side) for side in np.geomspace(40, end, 40)]
    boxes, _ = follow([scene((TARGET, box)) for box in truth], truth[0], "fftnet-s")
    assert boxes[-1, 2] == pytest.approx(end, rel=0.15)
    assert set((boxes[1:, 2] / boxes[:-1, 2]).round(3)) <= {0.987, 1, 1.013}


def test_the_template_never_changes():
    tracker, still = followspot.create("fftnet"), scene((TARGET, BOX))
    tracker.init(still, BOX)
    for _ in range(10):
        last = tracker.update(scene((255 - TARGET, BOX)))
    fresh = followspot.create("fftnet")
    fresh.init(still, BOX)
    fresh._box = last.box
    assert tracker.update(still) == fresh.update(still)


def test_the_window_fades_the_background_out_and_can_be_left_out():
    """Both first frames show the same target, on different grounds."""

    def change(**options):
        tracker, spectra = followspot.create("fftnet", **options), []
        for seed in (4, 5):
            tracker.init(scene((TARGET, BOX), ground=texture(seed, 480, 320, 20)), BOX)
            spectra.append(tracker._template["spectrum"])
        return abs(spectra[0] - spectra[1]).sum() / abs(spectra[0]).sum()

    assert change() < change(without="window") / 2
