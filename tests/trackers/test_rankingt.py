from dataclasses import replace

import numpy as np
import pytest
import torch
from footage import picture, true_box
from trackers.scenes import GROUND, TARGET, follow, scene

import followspot
from followspot import InputError
from followspot.boxes import Box, iou
from followspot.networks.losses import rankingt_loss
from followspot.networks.rankingt import MobileNetLayers, RankingNet, ResNetLayers, roi_align, scaled
from followspot.networks.weights import load_weights, save_weights
from followspot.trackers.rankingt import create_rankingt
from followspot.trackers.rankingt.caches import Caches
from followspot.trackers.rankingt.features import describer
from followspot.trackers.rankingt.learner import Learner, Memory
from followspot.trackers.rankingt.proposals import edge_boxes, edge_maps
from followspot.trackers.rankingt.samples import Counts, draw_lesson, region_of_interest
from followspot.trackers.rankingt.settings import FAST, PUBLISHED
from followspot.trackers.rankingt.survey import look_alikes
from followspot.trackers.runtime import WEIGHTS

BOX = (100, 120, 40, 40)


def test_the_loss_matches_values_worked_by_hand():
    positives, negatives = torch.tensor([2, 0.25]), torch.tensor([-3, -0.5, 1])
    better, worse, gaps = torch.tensor([[3, 0.5, 0], [1, 0.25, 1], [0.9, 0.4, 0.5]])
    # Classifying costs 0.75 + 0.5 + 2. Ranking costs 0.4 * 0.75 + 0.5 * 2.
    assert rankingt_loss((positives, negatives, better, worse), gaps).item() == pytest.approx(0.5 * 3.25 + 4.5 * 1.3)


def test_lessons_keep_to_the_iou_rules_for_any_box():
    random, counts = np.random.default_rng(0), Counts(64, 256, 48)
    for _ in range(30):
        box = Box(*random.uniform(-50, 50, 2), *np.exp(random.uniform(-3, 9, 2)))
        lesson = draw_lesson(box, region_of_interest(box, 7), counts, random)
        positives, negatives, better, worse = np.split(iou(lesson.boxes, box), np.cumsum(counts.parts)[:-1])
        assert (len(positives), len(negatives), len(better), len(worse)) == counts.parts
        assert positives.min() > 0.7 and negatives.max() < 0.3 and worse.min() >= 0.1 and lesson.gaps.min() >= 0.4
        assert lesson.gaps == pytest.approx(better - worse)


def test_pooling_reads_a_ramp_at_the_bins_centres():
    ramps = torch.stack(torch.meshgrid(torch.arange(10.0), torch.arange(8.0), indexing="xy"))
    pooled = roi_align(torch.stack([ramps, -ramps]), torch.tensor([[[1.5, 2, 5, 3]]] * 2), 2)
    assert torch.equal(pooled[0], -pooled[1])
    assert pooled[0].view(4, 2).tolist() == [[2.75, 2.75], [5.25, 2.75], [2.75, 4.25], [5.25, 4.25]]


def test_what_lies_beyond_the_middle_of_a_map_does_not_change_its_scaling():
    cells = torch.randn(1, 3, 24, 24, generator=torch.Generator().manual_seed(0))
    widened = torch.nn.functional.pad(cells, (16,) * 4, value=9)
    assert torch.allclose(scaled(widened)[..., 16:-16, 16:-16], scaled(cells), atol=1e-5)


def test_the_shipped_graph_gives_the_features_of_the_shipped_weights():
    load_weights(WEIGHTS / "rankingt-fast" / "weights.safetensors", network := RankingNet(MobileNetLayers()).eval())
    box, graph = Box(*true_box(0)), followspot.create("rankingt-fast", device="cpu")._network.layers
    exact, quick = (
        describer(layers, picture(0), region_of_interest(box, 7), box, np.random.default_rng(0))(np.array([box]))
        for layers in (network.layers, graph)
    )
    assert 0.95 < torch.cosine_similarity(exact, quick) < 1


def test_weights_with_resnet_layers_still_track(tmp_path):
    torch.manual_seed(0)
    network = RankingNet(ResNetLayers())
    shapes = {name: tuple(weight.shape) for name, weight in network.state_dict().items()}
    assert shapes["layers.narrow.weight"] == (160, 384, 1, 1) and shapes["dense.0.weight"] == (64, 4000)
    save_weights(tmp_path / "weights.safetensors", network)
    rows = list(followspot.track(map(picture, range(6)), true_box(0), tracker="rankingt-fast", weights=tmp_path))
    assert iou(rows[-1].box, true_box(5)) > 0.7


def test_edges_are_thin_and_their_angle_is_the_normals():
    pixels = np.zeros((64, 64, 3), np.uint8)
    pixels[30:, :, 1] = 200
    strength, angle = edge_maps(pixels)
    assert np.flatnonzero(strength[:, 20] > 0.1).tolist() == [29, 30] and angle[30, 20] == pytest.approx(np.pi / 2)


def test_edge_boxes_find_a_thing_that_moved():
    moved, last = (122, 108, 44, 36), Box(*BOX)
    frame = scene((TARGET // 4 + 190, moved))
    assert iou(edge_boxes(frame, region_of_interest(last, 7), last, 32)[0], moved) > 0.8
    assert len(edge_boxes(frame * 0, region_of_interest(last, 7), last, 32)) == 0


def test_memory_keeps_the_first_frame_and_only_the_latest_lessons():
    memory, random = Memory(torch.zeros(5, 1), 6), np.random.default_rng(0)
    for lesson in range(1, 2001):
        memory.add(torch.full((2, 1), lesson))
    assert set(memory[memory.draw(500, 0.3, random)].flatten().tolist()) == {0, 1998, 1999, 2000}


def test_several_caches_keep_unlike_views():
    caches = Caches(3)
    for number, view in enumerate([(1, 0, 0), (0, 1, 0), (0, 1, 0.1), (0, 1, 0.2), (0, 0, 1)]):
        caches.refresh(number, torch.tensor(view, dtype=torch.float32))
    assert caches.models == [0, 3, 4]


@pytest.mark.parametrize("without, lessons", [(None, 0), ("cache", 1)])
def test_a_cache_that_disagrees_stops_the_update(without, lessons, monkeypatch):
    tracker, frame, learned = followspot.create("rankingt-fast", without=without), scene((TARGET, BOX)), []
    tracker.init(frame, BOX)
    tracker._caches.models[:] = [lambda view: -1] * len(tracker._caches.models)
    monkeypatch.setattr(Learner, "learn", lambda *_: learned.append(1))
    assert tracker.update(frame).state == "tracked" and len(learned) == lessons


def test_the_cache_is_refreshed_every_ten_frames_and_the_convolutions_never_learn():
    tracker, changes = followspot.create("rankingt-fast"), []
    before = {name: weight.clone() for name, weight in tracker._network.state_dict().items()}
    tracker.init(picture(0), true_box(0))
    for index in range(1, 22):
        (cached,) = tracker._caches.models
        tracker.update(picture(index))
        changes += [index] * (tracker._caches.models[0] is not cached)
    assert changes == [10, 20]
    assert all(torch.equal(weight, before[name]) for name, weight in tracker._network.state_dict().items())


def test_an_older_cache_finds_a_view_that_the_active_model_has_unlearned():
    states = []
    for caches in (1, 2):
        tracker = followspot.create("rankingt-fast", caches=caches)
        tracker.init(scene((TARGET, BOX)), BOX)
        tracker._learner.model[1].bias.detach().fill_(-100)
        tracker._caches.refresh(tracker._learner.model, torch.ones(MobileNetLayers.outputs))
        states.append(tracker.update(scene((TARGET, BOX))).state)
    assert states == ["lost", "tracked"]


@pytest.mark.parametrize("without", [None, "ranking"])
def test_it_follows_a_target_that_changes_shape(without):
    truth = [(100 + 3 * index, 120, 40 + index / 2, 40 - index / 4) for index in range(30)]
    boxes, lost = follow([scene((TARGET, box)) for box in truth], BOX, "rankingt-fast", without=without)
    assert iou(boxes, truth).min() > 0.75 and not lost.any()  # a box of the first shape would end at 0.63


def test_it_says_when_the_target_is_gone_and_finds_it_nearby():
    nearby = (150, 130, 40, 40)
    boxes, lost = follow(
        [scene((TARGET, BOX))] * 3 + [GROUND] * 4 + [scene((TARGET, nearby))] * 5, BOX, "rankingt-fast"
    )
    assert lost[3:7].all() and not lost[-1] and iou(boxes[-1], nearby) > 0.7


def test_a_survey_frames_the_look_alike_and_never_the_target():
    target, twin = Box(*BOX), Box(190, 100, 40, 40)

    def model(boxes):
        return torch.from_numpy(np.maximum(iou(boxes.numpy(), target), 0.9 * iou(boxes.numpy(), twin)))

    for seed in range(5):
        random = np.random.default_rng(seed)
        found = look_alikes(model, torch.from_numpy, region_of_interest(target, 40), target, random).numpy()
        assert iou(found[0], twin) > 0.8 and iou(found, target).max() < 0.3


def test_a_weak_match_is_followed_but_not_learned_and_widens_the_region(monkeypatch):
    tracker, frame, learned = followspot.create("rankingt-fast"), scene((TARGET, BOX)), []
    tracker.init(frame, BOX)
    branch = tracker._learner.model[1]
    branch.weight.detach().zero_()
    branch.bias.detach().fill_(0.75)
    monkeypatch.setattr(Learner, "learn", lambda *_: learned.append(1))
    assert tracker.update(frame).state == "tracked" and not learned and tracker._reach > 1


def test_the_published_layers_follow_too():
    """With fewer boxes than the paper's, as each one is a pass through the network."""
    few = replace(PUBLISHED, first_lesson=Counts(48, 160, 32), lesson=Counts(8, 16, 4), first_steps=20)
    tracker = create_rankingt(replace(few, candidates=80, local_candidates=(80,), negatives_mined=192))
    tracker.init(picture(0), true_box(0))
    for index in (2, 4, 6):
        result = tracker.update(picture(index))
        assert result.state == "tracked" and iou(result.box, true_box(index)) > 0.7


def test_the_callers_pytorch_is_left_as_it_was():
    threads, random = torch.get_num_threads(), torch.get_rng_state()
    with torch.inference_mode():
        tracker = create_rankingt(replace(FAST, first_steps=2), threads=threads + 1)
        tracker.init(picture(0), true_box(0))
        tracker.update(picture(0))
    assert torch.get_num_threads() == threads and torch.equal(torch.get_rng_state(), random)


def test_mistakes_are_named(tmp_path):
    for options, cause in (
        ({"without": "judge"}, "choose from ranking, cache"),
        ({"without": "ranking"}, "train rankingt --no-ranking"),
        ({"caches": 0}, "caches must be"),
        ({"device": "tpu"}, "no device 'tpu'"),
        ({"weights": tmp_path}, "no weights"),
        ({"weights": WEIGHTS / "spot"}, "another network"),
    ):
        with pytest.raises(InputError, match=cause):
            followspot.create("rankingt", **options)
