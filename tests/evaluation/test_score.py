import sys

import numpy as np
import pytest
from evaluation.samples import as_json, followspot, path_of, write_lines, write_otb, write_sequence

from followspot.errors import InputError

BOXES = path_of(4)
PERFECT = pytest.approx(20 / 21)


@pytest.fixture
def folders(tmp_path):
    write_lines(tmp_path / "data/clip/groundtruth.txt", BOXES)
    write_lines(tmp_path / "results/clip.txt", BOXES)
    return tmp_path / "data", tmp_path / "results"


def test_the_first_frame_is_given_and_sequences_weigh_the_same(folders):
    data, results = folders
    write_lines(data / "long/groundtruth.txt", path_of(40))
    write_lines(results / "long.txt", path_of(40) + np.array([500, 0, 0, 0]))
    scores = as_json("score", data, results)
    assert (scores["auc"], scores["precision"]) == pytest.approx((20 / 21 * (1 + 1 / 40) / 2, (1 + 1 / 40) / 2))
    assert as_json("score", data, results, "--skip", "long")["auc"] == PERFECT


def test_absent_frames_are_left_out_except_on_lasot(folders):
    data, results = folders
    write_lines(data / "clip/groundtruth.txt", [*BOXES[:3], [np.nan] * 4])
    assert as_json("score", data, results)["auc"] == PERFECT
    write_lines(data / "clip/groundtruth.txt", [BOXES[0]] * 4)
    (data / "clip/out_of_view.txt").write_text("0,0,0,1")
    write_lines(results / "clip.txt", [BOXES[0], [np.nan] * 4, [0] * 4, BOXES[0]])
    assert as_json("score", data, results)["auc"] == pytest.approx(20 / 21 * 3 / 4)


@pytest.mark.parametrize("origin", [0, 1])
def test_results_on_otb_may_count_from_0_or_1(tmp_path, origin):
    write_otb(tmp_path / "otb/clip", BOXES)
    write_lines(tmp_path / "results/clip.txt", BOXES + np.array([origin, origin, 0, 0]))
    scores = as_json("score", tmp_path / "otb", tmp_path / "results")
    assert (scores["auc"], scores["origin"]) == (PERFECT, origin)
    assert as_json("score", tmp_path / "otb", tmp_path / "results", "--origin", 1 - origin)["auc"] < 0.9


def test_resets_by_tag(folders):
    data, results = folders
    write_lines(data / "clip/groundtruth.txt", [[0, 0, 10, 10]] * 30)
    write_lines(data / "clip/occlusion.tag", [0] * 11 + [1] * 2)
    (data / "clip/size.txt").write_text("50,50")
    write_lines(
        results / "clip.txt", [1, *[[0, 0, 10, 10]] * 10, [0, 0, 5, 10], 2, 0, 0, 0, 0, 1, *[[0, 0, 2, 10]] * 12]
    )
    scores = as_json("score", data, results, "--eao-range", 12, 12)
    assert scores["protocol"] == "resets"
    assert (scores["accuracy"], scores["robustness"]) == pytest.approx(((1 + 0.5 + 3 * 0.2) / 5, 1))
    assert scores["eao"] == pytest.approx((10.5 / 12 + 0.2) / 2)
    expected = {"accuracy": 0.5, "failures": 1, "failures_per_100": 50, "eao": 10.5 / 12}
    assert scores["by_tag"]["occlusion"] == pytest.approx(expected)
    assert scores["by_tag"]["untagged"]["failures"] == 0


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (BOXES[:3], (), "has 3 lines, but clip has 4 frames"),
        ([*BOXES, BOXES[0]], (), "has 5 lines, but clip has 4 frames"),
        ([0.1, 0.2, 0.3, 0.4], (), "frame 0: expected x,y,w,h"),
        ([1, BOXES[1], 2, 0], ("--protocol", "one-pass"), "comes from a run with resets"),
        (BOXES, ("--protocol", "resets"), "is not a run with resets"),
        (None, (), ""),
    ],
)
def test_bad_results_are_never_scored(folders, rows, options, cause):
    file = folders[1] / "clip.txt"
    file.unlink() if rows is None else write_lines(file, rows)
    with pytest.raises(InputError, match=f"clip.txt.*{cause}"):
        followspot("score", *folders, *options)


@pytest.mark.parametrize("has_extra", [True, False])
def test_the_report_has_plots_or_says_how_to_get_them(folders, tmp_path, monkeypatch, has_extra):
    if not has_extra:
        monkeypatch.setitem(sys.modules, "matplotlib", None)
    printed = followspot("score", *folders, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<td>0.952</td>" in page and "0.952" in printed
    assert (page.count("data:image/svg+xml"), "<code>plots</code>" in page) == ((3, False) if has_extra else (0, True))


def test_the_report_keeps_names_as_text_and_older_files(tmp_path):
    write_sequence(tmp_path / "data/<img src=x>", BOXES)
    write_lines(tmp_path / "<i>$a/<img src=x>.txt", BOXES + np.array([50, 0, 0, 0]))
    command = "score", tmp_path / "data", tmp_path / "<i>$a", "-o", tmp_path / "report.html"
    followspot(*command)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;img src=x&gt;, frame 1" in page and "data:image/jpeg" in page
    assert "<img src=x" not in page and "<i>" not in page and "http" not in page
    with pytest.raises(InputError, match="--overwrite"):
        followspot(*command)
