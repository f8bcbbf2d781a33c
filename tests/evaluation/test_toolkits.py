"""Agreement with the real got10k and vot-toolkit packages."""

import json
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from evaluation.samples import as_json, path_of, write_images, write_lines, write_otb, write_vot

from followspot import track
from followspot.boxes import iou
from followspot.datasets import load_sequences
from followspot.datasets.regions import read_regions
from followspot.errors import InputError
from followspot.evaluation.metrics import long_term_f_score
from followspot.evaluation.polygons import upright_box

PYTHON = Path(__file__).parents[2] / ".venv-toolkits" / "bin" / "python"
STILL = "evaluation.samples:Still"
WRITTEN = 2e-4  # both sides write boxes with four decimals
PUBLISHED_AUC = {"Struck": 0.397, "DSST": 0.432, "KCF": 0.445, "SiamFC": 0.561, "ATOM": 0.658, "MDNet": 0.687}


@pytest.fixture
def official():
    if not PYTHON.exists():
        pytest.skip("needs .venv-toolkits, built from tests/environments/toolkits.txt")

    def call(*arguments):
        done = subprocess.run(
            [PYTHON, Path(__file__).with_name("official.py"), *map(str, arguments)], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return call


def unzip(archive, folder):
    with zipfile.ZipFile(archive) as file:
        file.extractall(folder)


def bench(dataset, out, *options):
    summary = as_json("bench", dataset, "-o", out, "--timing", "off", "--workers", 1, *options)
    return {protocol: next(iter(each.values())) for protocol, each in summary["scores"].items()}


def test_published_otb_results(shared_data, tmp_path, official):
    unzip(shared_data / "published/otb-results.zip", tmp_path / "results")
    for folder in (shared_data / "eval/otb").iterdir():
        (images := tmp_path / "otb" / folder.name / "img").mkdir(parents=True)
        for file in folder.glob("groundtruth*.txt"):
            (images.parent / file.name).write_text(file.read_text())
        for number in range(len(file.read_text().split())):  # got10k counts the frames
            (images / f"{number}.jpg").touch()
    theirs = official("score_otb", tmp_path / "otb", tmp_path / "results", *PUBLISHED_AUC)
    for tracker, auc in PUBLISHED_AUC.items():
        ours = as_json("score", shared_data / "eval/otb", tmp_path / "results" / tracker)
        assert ours["auc"] == pytest.approx(auc, abs=0.001)
        assert [ours["auc"], ours["precision"]] == pytest.approx(theirs[tracker], abs=1e-6)


def test_published_vot_results(shared_data, tmp_path, official):
    unzip(shared_data / "published/vot2018.zip", tmp_path / "results")
    command = "score", tmp_path / "results/annotations", tmp_path / "results/Ocean"
    # These two results have the wrong number of lines, so neither toolkit can score them.
    with pytest.raises(InputError, match=r"bag_001.txt has 195 lines, but bag has 196 frames.*also wrong: fish1"):
        as_json(*command)
    for sequence in load_sequences(command[1]):
        if sequence.name not in ("bag", "fish1"):
            (folder := tmp_path / "sequences" / sequence.name).mkdir(parents=True)
            (folder / "groundtruth.txt").write_text(sequence.footage.truth_file.read_text())
            (folder / "sequence").write_text("width={}\nheight={}\nlength={}\n".format(*sequence.size(), len(sequence)))
    ours, theirs = as_json(*command, "--skip", "bag,fish1"), official("score_vot", tmp_path, "Ocean")
    assert ours["failures"] == 47
    assert {key: ours[key] for key in ("accuracy", "robustness", "reliability", "eao")} == pytest.approx(
        theirs, abs=1e-4
    )


def test_got10k_runs_spot_and_reads_our_otb_layout(tmp_path, official):
    write_otb(tmp_path / "otb/Boy", path_of(15))
    assert official("run_otb", tmp_path / "otb", tmp_path / "theirs")["spot"][0] > 0.6
    ours = bench(tmp_path / "otb", tmp_path / "out", "--tracker", STILL, "--layout", "otb")["one-pass"]
    (theirs,) = official("score_otb", tmp_path / "otb", tmp_path / "out/otb", "evaluation.samples_Still").values()
    assert [ours["auc"], ours["precision"]] == pytest.approx(theirs, abs=1e-6)


def test_got10k_reads_our_got10k_layout(tmp_path, official):
    for name, count in (("a", 12), ("b", 30)):
        folder = tmp_path / "got/val" / name
        write_images(folder, path_of(count), "{:08}.jpg")
        write_lines(folder / "groundtruth.txt", path_of(count) - np.array([14, 0, 0, 0]))
        for label in ("cover", "absence", "cut_by_image"):
            write_lines(folder / f"{label}.label", (np.arange(count) + 1) % 5)
        (folder / "meta_info.ini").write_text("[METAINFO]\nresolution: (128, 96)\n")
    (tmp_path / "got/val/list.txt").write_text("a\nb\n")
    ours = bench(tmp_path / "got", tmp_path / "out", "--tracker", STILL, "--layout", "got10k")["one-pass"]
    theirs = official("score_got10k", tmp_path / "got", tmp_path / "out/got10k", "evaluation.samples_Still")
    assert [ours["ao"], ours["sr50"]] == pytest.approx(theirs, abs=1e-6)


@pytest.fixture
def workspace(tmp_path):
    write_vot(tmp_path / "sequences/jumpy", path_of(30, jump_at=13))
    write_vot(tmp_path / "sequences/steady", path_of(20))
    return tmp_path


def test_the_vot_toolkit_reads_our_vot_layout(workspace, official):
    options = "--tracker", STILL, "--layout", "vot", "--eao-range", 5, 15
    scores = bench(workspace / "sequences", workspace / "out", *options)
    (workspace / "results").mkdir()
    (workspace / "out/vot/evaluation.samples_Still").rename(workspace / "results/still")
    ours, theirs = scores["resets"] | scores["one-pass"], official("score_vot", workspace, "still", 5, 15)
    assert ours["failures"] == 2 and len(theirs) == 5
    assert {key: ours[key] for key in theirs} == pytest.approx(theirs, abs=1e-4)


def test_the_vot_toolkit_runs_spot_as_bench_does(workspace, official):
    official("run_vot", workspace)
    ours = bench(workspace / "sequences", workspace / "out", "--protocol", "resets")
    (file,) = (workspace / "results/spot").glob("baseline/steady/steady_001.*")
    boxes = read_regions(workspace / "out/results/spot/resets/steady.txt").boxes[1:]
    assert read_regions(file).boxes[1:] == pytest.approx(boxes, abs=WRITTEN)
    theirs = as_json("score", workspace / "sequences", workspace / "results/spot")
    assert theirs["accuracy"] == pytest.approx(ours["resets"]["accuracy"], abs=0.01)  # it is counted in whole pixels
    assert as_json("score", workspace / "sequences", workspace / "results/spot/unsupervised")["f_threshold"] > 0


def test_got10ks_vot_runner_runs_spot_from_its_own_box(workspace, official):
    """It adds a pixel to each side, so its boxes differ from those of `bench` and of the VOT toolkit."""
    start = official("run_got10k_vot", workspace)["steady"]
    (steady,) = load_sequences(workspace / "sequences/steady")
    assert start[2:] == pytest.approx(upright_box(steady.polygons[0])[2:] + 1, abs=0.01)
    boxes = np.array([row.box for row in track(steady.frames(), start, threads=1)])[1:]
    theirs = read_regions(workspace / "got10k/VOT2018/spot/baseline/steady/steady_001.txt").boxes[1:]
    assert theirs == pytest.approx(boxes, abs=WRITTEN)


def test_f_score(tmp_path, official):
    random, runs = np.random.default_rng(0), []
    for count in (150, 260):
        truth = path_of(count)
        boxes = truth + random.integers(-9, 10, truth.shape)
        truth[40:90] = np.nan
        runs.append((boxes, truth, iou(boxes, truth) + random.random(count) / 2))
    lists = [
        {
            "boxes": boxes.tolist(),
            "truth": [box.tolist() if box[0] >= 0 else None for box in truth],
            "confidence": list(confidence),
        }
        for boxes, truth, confidence in runs
    ]
    (tmp_path / "runs.json").write_text(json.dumps(lists))
    ours = long_term_f_score([iou(*run[:2]) for run in runs], [run[2] for run in runs], [100, 210])
    assert ours.f == pytest.approx(official("f_score", tmp_path / "runs.json"), abs=1e-6)
