"""The arithmetic, on exact and noisy tracks."""

import numpy as np
import pytest
from paths import SIZE, length_of, line, rows_along
from pytest import approx

from followspot import Box, measure
from followspot.measuring.wording import remarks
from followspot.targets.curves import gaussian

T = np.arange(300) / 30
METRE = "0,0,200,0=1m"


def zigzag(x):
    return abs(x % 2 - 1)


PATHS = {
    "circle": np.c_[100 * np.cos(T), 100 * np.sin(T)],
    "tight circle": np.c_[20 * np.cos(5 * T), 20 * np.sin(5 * T)],
    "zigzag": np.c_[30 * T, 60 * zigzag(2 * T)],
    "shuttle": np.c_[0 * T, 40 * zigzag(T)],
    "stop and go": np.c_[np.cumsum(4.0 * (T % 4 < 2)), 0 * T],
    "crawl": np.c_[10 * T, 3 * T],
}


def totals(rows, **options):
    return measure(rows, **options).summary["targets"][0]


def thrown(times):
    return np.c_[60 + 800 * times, 480 - 200 * (4.6 * times - 4.905 * times**2)]


@pytest.mark.parametrize(("noise", "tolerance"), [(0, 0.002), (0.3, 0.01), (1, 0.02)])
@pytest.mark.parametrize("name", PATHS)
def test_jitter_adds_no_distance_and_turns_lose_none(name, noise, tolerance):
    for seed in range(3):
        rows = rows_along(PATHS[name] + 200.3, noise=noise, seed=seed)
        assert totals(rows)["distance"] == approx(length_of(PATHS[name]), rel=tolerance)


@pytest.mark.parametrize("count", [30, 300])
@pytest.mark.parametrize("noise", [0.1, 0.5, 1.5])
def test_a_still_target_goes_nowhere(count, noise):
    for seed in range(5):
        found = totals(rows_along(line(count, step=(0, 0)), noise=noise, seed=seed))
        assert found["distance"] < 0.01 * SIZE * count / 30
        assert found["rest_seconds"] > count / 30 - 1 or count == 30


def test_a_still_target_that_is_often_lost_goes_nowhere():
    rows = rows_along(line(600, step=(0, 0)), noise=0.5, states=dict.fromkeys(range(0, 600, 12), "lost"))
    assert totals(rows)["distance"] < 0.01 * SIZE * 20


def test_a_box_that_wobbles_goes_nowhere_but_a_small_real_swing_counts():
    wobbles = gaussian(np.random.default_rng(0).normal(0, 2, (300, 4)), 1.5)[10:-10]
    rows = [
        row._replace(box=Box.around(*np.add(row.box.centre, wobble[:2] / 2), *(SIZE + wobble[2:])))
        for row, wobble in zip(rows_along(line(280, step=(0, 0))), wobbles, strict=True)
    ]
    assert totals(rows)["distance"] < 0.01 * SIZE * 280 / 30
    swing = np.c_[100 + 3 * np.sin(6 * T), 100 + 0 * T]
    assert totals(rows_along(swing, noise=0.05))["distance"] == approx(length_of(swing), rel=0.02)


def test_creeping_counts_and_whole_pixels_make_no_staircase():
    creeping = line(900, step=(0.04, 0.03))
    assert totals(rows_along(creeping, noise=0.3))["distance"] == approx(length_of(creeping), rel=0.02)
    slow = line(300, step=(0.4, 0.3))
    assert totals(rows_along(slow.round()))["distance"] == approx(length_of(slow), rel=0.02)


def test_rest_and_speeds():
    rows = rows_along(PATHS["stop and go"] + 50.3, noise=0.3)
    found = totals(rows)
    assert found["rest_seconds"] == approx(4, abs=0.15)
    assert found["top_speed"] == approx(120, rel=0.03)
    assert found["mean_speed"] == approx(72, rel=0.01)
    assert totals(rows, rest_speed=200)["rest_seconds"] == approx(10)
    assert totals(rows, capture_rate=1 / 60)["rest_seconds"] == approx(120 * 60, rel=0.04)


@pytest.mark.parametrize("rate", [30, 60, 240])
def test_a_throw_gives_g_on_every_frame(rate):
    times = np.arange(int(0.9 * rate)) / rate
    rows = rows_along(thrown(times), noise=0.3)  # as slow motion, which plays at 30 frames a second
    frames = measure(rows, scale=METRE, capture_rate=rate).frames
    assert frames["ay (m/s^2)"] == approx(-9.81, rel=0.01)
    assert frames["vx (m/s)"] == approx(4, rel=0.01)
    assert frames["vy (m/s)"] == approx(4.6 - 9.81 * times, abs=0.05)
    assert frames["heading (deg)"][0] == approx(49, abs=1)
    assert not frames["at rest"].any()


def test_a_bounce_does_not_spoil_g():
    flight = (T + 0.013) % 0.93
    rows = rows_along(np.c_[50 * T, 400 + 981 * flight * (flight - 0.93)], noise=0.3)
    assert np.percentile(measure(rows, scale=METRE).frames["ay (m/s^2)"], [10, 90]) == approx(-9.81, rel=0.01)


def test_uneven_times_count_and_rounded_ones_do_not():
    uneven = np.cumsum(np.random.default_rng(0).choice([1 / 60, 1 / 30, 1 / 20], 27))
    shaky = np.arange(27) / 30 + np.random.default_rng(0).uniform(0, 0.006, 27)
    even = np.arange(216) / 240
    for true, stated in (uneven, uneven), (shaky, shaky), (even, even.round(3)), (even[::8], even[::8].round(2)):
        frames = measure(rows_along(thrown(true), stated), scale=METRE).frames
        assert frames["ay (m/s^2)"] == approx(-9.81, rel=0.01)
        assert frames["vx (m/s)"] == approx(4, rel=0.005)


def test_frames_that_are_not_sure_are_left_out_and_owned_up_to():
    path = line(100)
    path[20:30] += 300
    states = dict.fromkeys(range(20, 30), "lost") | dict.fromkeys(range(50, 56), "doubtful") | {70: "absent"}
    rows = [row for row in rows_along(path, states=states) if row.frame not in (80, 81, 82)]
    measured = measure(rows, zones={"all": (0, 0, 999, 999)})
    (found,) = measured.summary["targets"]
    assert found["frames"] == {"counted": 80, "doubtful": 6, "lost": 10, "absent": 1, "untracked": 3}
    assert (found["coverage"], found["distance_coverage"]) == approx((0.8, 75 / 99))
    assert (found["distance"], found["mean_speed"], found["top_speed"]) == approx((225, 90, 90))
    assert found["zones"]["all"] == approx(
        {"seconds": 80 / 30, "entries": 1, "first_entry": 0, "distance": 225, "coverage": 0.8}
    )
    assert measured.frames["state"][np.isnan(measured.frames["x (px)"])].tolist() == [*states.values()]
    assert totals(rows, count_unsure=True)["coverage"] == approx(0.86)


def test_a_brief_doubt_counts_only_if_the_sure_frames_around_it_bear_it_out():
    path = line(60)
    path[21, 1] += 15
    states = dict.fromkeys([0, 10, 11, 20, 21, 30, 59], "doubtful") | {31: "lost"}
    measured = measure(rows_along(path, states=states))
    (found,) = measured.summary["targets"]
    assert np.flatnonzero(measured.frames["state"] == "unsure").tolist() == [10, 11]
    assert (found["unsure_counted"], found["frames"]["doubtful"], found["distance"]) == (2, 5, approx(3 * 51))
    assert "count 2 unsure frames" in remarks(measured.summary)[1]


def test_a_lone_leap_is_no_distance_but_great_speed_is():
    path = line(40)
    path[20:] += 200
    found = totals(rows_along(path))
    assert (found["leaps"], found["distance"], found["distance_coverage"]) == ([20], approx(114), approx(38 / 39))
    assert totals(rows_along(line(10, step=(90, 0))))["distance"] == approx(810)


def test_any_pattern_of_gaps_gives_finite_totals():
    random = np.random.default_rng(1)
    for count in [2, 3, 4, 5, 7, 8, 13, 40] * 8:
        states = dict.fromkeys(np.flatnonzero(random.random(count) < random.random()).tolist(), "lost")
        rows = rows_along(line(count), states=states) + rows_along(line(count), name="b")
        with np.errstate(all="raise", under="ignore"):
            found = totals(rows, zones={"z": (0, 0, 110, 300)})
        steps = sum(frame not in states and frame + 1 not in states for frame in range(count - 1))
        assert found["distance"] == (approx(3 * steps) if steps else None)


def test_zones_of_each_shape():
    there_and_back = np.c_[100.5 + 300 * zigzag(T / 5 + 1), 200 + 0 * T]  # 2 pixels a frame
    zones = {"box": (150, 0, 60, 400), "circle": "300,200,30", "wedge": [(350, 100), (350, 300), (390, 100)]}
    found = totals(rows_along(there_and_back, noise=0.5), zones=zones | {"never": (0, 0, 9, 9)})["zones"]
    for name, start, width in ("box", 150, 60), ("circle", 270, 60), ("wedge", 350, 20):
        assert found[name]["entries"] == 2
        assert found[name]["seconds"] == approx(width / 30, abs=2.01 / 30)
        assert found[name]["first_entry"] == approx((start - 100.5) / 60, abs=1 / 30)
    assert (found["never"]["seconds"], found["never"]["entries"], found["never"]["first_entry"]) == (0, 0, None)


def test_walking_along_an_edge_is_no_string_of_entries():
    rows = rows_along(line(300, (200, 20), (0, 1)), noise=1)
    left, right = totals(rows, zones=["left=0,0,200,400", "right=200,0,200,400"])["zones"].values()
    assert left["entries"] + right["entries"] == 1
    assert left["seconds"] + right["seconds"] == approx(10)


def test_a_line_an_origin_and_the_foot():
    rows = rows_along(line(10, (130, 100), (3, -4)))
    frames = measure(rows, scale="100,200,160,280=50 cm").frames
    assert (frames["x (cm)"][0], frames["y (cm)"][0], frames["speed (cm/s)"][0]) == approx((15, 50, 75))
    frames = measure(rows, scale=((0, 0, 100, 0), "50µm"), origin=(130, 215), point="foot").frames
    assert (frames["x (um)"][0], frames["y (um)"][0]) == approx((0, 50), abs=1e-6)


@pytest.mark.parametrize("corners", [[(0, 0), (4, 0), (4, 3), (0, 3)], [(0, 3), (4, 3), (4, 0), (0, 0)]])
def test_a_floor_at_a_slant(corners):
    def seen(points):
        x, y = np.transpose(points)
        return np.c_[400 + 150 * (x - 2) / (1 + 0.3 * y), 100 + 400 / (1 + 0.3 * y)]

    times = T[:60]
    floor = np.c_[0.5 + 1.5 * times, 0.2 + 0.6 * times**2]
    frames = measure(rows_along(seen(floor)), scale=(seen(corners), "4x3m")).frames
    assert np.c_[frames["x (m)"], frames["y (m)"]] == approx(floor, abs=1e-3)
    assert frames["vx (m/s)"] == approx(1.5, rel=0.01)
    assert np.median(frames["ay (m/s^2)"]) == approx(1.2, rel=0.01)
    in_the_sky = totals(rows_along(line(10, (400, 50))), scale=(seen(corners), "4x3m"))
    assert (in_the_sky["distance"], in_the_sky["coverage"]) == (None, 0)


def test_pairs():
    rows = rows_along(line(10)) + rows_along(line(10, (100.5, 240.5), (3, 1)), name="b", states={9: "lost"})
    measured = measure(rows)
    (pair,) = measured.summary["pairs"]
    assert pair.pop("ids") == ["a", "b"]
    assert pair == approx({"mean_distance": 44, "least_distance": 40, "greatest_distance": 48, "coverage": 0.9})
    apart = measured.frames["distance to b (px)"][measured.frames["id"] == "a"]
    assert apart == approx([*range(40, 49), np.nan], nan_ok=True)
