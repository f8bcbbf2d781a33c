import json
import shutil

import numpy as np
import pytest
from trackers.scenes import TARGET, scene

import followspot
from followspot.trackers.runtime import WEIGHTS
from followspot.training.calibrating import logistic


def test_known_odds_are_recovered_and_a_sign_cannot_count_against_its_direction():
    random = np.random.default_rng(0)
    signs = np.c_[random.random((20_000, 3)), np.ones(20_000)]
    is_right = random.random(20_000) < 1 / (1 + np.exp(-signs @ (4, -3, -0.3, -0.5)))
    weights = logistic(signs, is_right, np.zeros(4), np.array([1, -1, 1, 0]))
    assert weights == pytest.approx((4, -3, 0, -0.65), abs=0.2)


def test_weights_bring_their_own_confidence_and_older_ones_take_the_shipped(tmp_path):
    folder, box = shutil.copytree(WEIGHTS / "spot", tmp_path / "mine"), (100, 120, 40, 40)

    def confidence(**options):
        return list(followspot.track([scene((TARGET, box))] * 2, box, **options))[-1].confidence

    stored = json.loads((file := folder / "confidence.json").read_text())
    file.write_text(json.dumps(stored | {"weights": dict.fromkeys(stored["weights"], 0)}))
    assert confidence(weights=folder) == 0.5
    file.write_text("{")
    with pytest.raises(followspot.InputError, match=r"confidence\.json is damaged"):
        confidence(weights=folder)
    file.unlink()
    assert confidence(weights=folder) == confidence() > 0.9
