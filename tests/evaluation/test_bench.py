import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from evaluation.samples import as_json, followspot, path_of, write_images, write_lines, write_sequence
from footage import command, write_clip

from followspot.datasets import Sequence
from followspot.errors import FollowspotError, InputError
from followspot.evaluation import cache, timing
from followspot.evaluation.adapters import TrackerSpec

STILL, ORACLE = "evaluation.samples:Still", "evaluation.samples:Oracle"
TESTS = Path(__file__).parents[1]


@pytest.fixture
def bench(tmp_path, monkeypatch):
    write_sequence(tmp_path / "data/steady", path_of(12) + np.array([1, 0, 0, 0]))
    write_sequence(tmp_path / "data/jumpy", path_of(20, jump_at=8))
    monkeypatch.chdir(tmp_path)

    def run(*trackers, options="--timing off"):
        named = [word for tracker in trackers for word in ("--tracker", tracker)]
        return as_json("bench", "data", "-o", "out", "--workers", 1, *named, *options.split())

    return run


def test_every_protocol_and_saved_results_score_the_same(bench):
    summary = bench(STILL, ORACLE, options="--protocol one-pass,backwards,resets --timing off")
    scores = summary["scores"]
    assert [scores[name][ORACLE]["auc"] for name in ("one-pass", "backwards", "both-ways")] == pytest.approx(
        [20 / 21] * 3
    )
    assert (scores["resets"][STILL]["failures"], scores["resets"][ORACLE]["failures"]) == (1, 0)
    assert all(row["low"] > 0 for row in summary["differences"] if row["figure"] == "auc")
    saved = Path("out/results/evaluation.samples_Still")
    assert (saved / "resets/jumpy.txt").read_text().split()[8:14] == ["2", "0", "0", "0", "0", "1"]
    for protocol in ("one-pass", "backwards", "resets"):
        assert as_json("score", "data", saved / protocol).items() >= scores[protocol][STILL].items()
    assert json.loads(Path("out/report.json").read_text()) == summary


def test_the_long_term_test_tells_a_finder_from_a_sitter(bench):
    scores = bench(STILL, ORACLE, options="--protocol long-term --only steady --timing off")["scores"]["long-term"]
    assert (scores[STILL]["flagged"], scores[STILL]["by_event"]["exit"]["found"]) == (0, 0)
    assert (scores[ORACLE]["by_event"]["exit"]["flagged"], scores[ORACLE]["found"]) == (1, 1)


def test_spot_and_opencv_side_by_side(bench):
    pytest.importorskip("cv2")
    summary = bench("opencv-csrt", "spot:threads=1", "opencv-kcf:detect_thresh=2.0", options="--only steady")
    csrt, spot, blind = summary["scores"]["one-pass"].values()
    assert min(csrt["auc"], spot["auc"]) > 0.6
    boxes = next(Path("out/results").glob("opencv-kcf*/one-pass/steady.txt")).read_text().split()
    assert len(set(boxes)) == 1 and blind["false_lost"] > 0  # a peer that reports failure repeats its last box
    speeds = summary["speed"]
    assert speeds["spot:threads=1"]["frames"] == 11
    assert speeds["spot:threads=1"]["times_csrt"] == pytest.approx(
        speeds["opencv-csrt"]["ms"] / speeds["spot:threads=1"]["ms"]
    )


def test_opencv_vit_runs_the_model_file_that_it_is_given(bench):
    pytest.importorskip("cv2")
    onnx = pytest.importorskip("onnx")

    def score_with(confidence):
        """A stand-in with the real model's inputs and outputs, which says the same everywhere."""
        onnx.save(
            onnx.parser.parse_model(f"""
            <ir_version: 7, opset_import: ["": 13]>
            vit (float[1,3,128,128] template, float[1,3,256,256] search)
              => (float[1,1,16,16] output1, float[1,2,16,16] output2, float[1,2,16,16] output3)
            <float[1,3,1,1] none = {{0,0,0}}, float[1] score = {{{confidence}}}> {{
                small = Conv <kernel_shape = [1,1], strides = [8,8]> (template, none)
                large = Conv <kernel_shape = [1,1], strides = [16,16]> (search, none, score)
                output1 = Add (small, large)
                output2 = Concat <axis = 1> (large, large)
                output3 = Concat <axis = 1> (small, small)
            }}"""),
            "vit.onnx",
        )
        (scores,) = bench("opencv-vit:net=vit.onnx", options="--only steady --timing off")["scores"][
            "one-pass"
        ].values()
        return scores["f_threshold"]

    assert score_with(0.25) == pytest.approx(score_with(0.5) / 2, rel=1e-4) != 0


def test_a_tracker_is_taken_from_the_file_that_is_named(bench):
    for folder in ("my trackers", "other"):
        Path(folder).mkdir()
        Path(folder, "by_path.py").write_text("from evaluation.samples import Still")
    Path("runs.log").write_text("")
    bench("my trackers/by_path.py:Still:log=runs", options="--only steady --timing off")
    assert Path("runs.log").read_text() == "x"
    with pytest.raises(InputError, match="another module is already called by_path"):
        bench("other/by_path.py:Still", options="--only steady --timing off")
    with pytest.raises(InputError, match=r"there is no file missing\.py"):
        bench("missing.py:Still")


def test_it_resumes_until_code_weights_options_truth_or_footage_change(bench, tmp_path, monkeypatch):
    Path("mine.py").write_text(
        "from evaluation.samples import Still\nimport far_away\nclass Mine(Still):\n    input_files = ['.elsewhere']\n"
    )
    for name in (inputs := ["helper.py", ".code/far_away.py", "models/native.onnx", ".elsewhere/table.txt"]):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / ".code")

    def runs_again(tracker="mine:Mine:log=runs"):
        Path("runs.log").write_text("")
        bench(tracker, options="--only steady --timing off")
        return Path("runs.log").read_text() == "x"

    assert runs_again()
    assert not runs_again()
    for name in [*inputs, ".elsewhere/added.txt"]:
        Path(name).write_text("# changed")
        assert runs_again(), name
    assert runs_again("mine:Mine:log=runs,fail_at=-1")
    write_lines(Path("data/steady/groundtruth.txt"), path_of(12))
    assert runs_again()
    write_images(Path("data/steady"), path_of(1), seed=1)
    assert runs_again()
    assert not runs_again()


def test_our_key_covers_weights_and_a_peers_does_not(tmp_path, monkeypatch):
    pytest.importorskip("cv2")
    (tmp_path / "trackers/weights").mkdir(parents=True)
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)

    def keys(weights):
        (tmp_path / "trackers/weights/net.onnx").write_text(weights)
        return [cache.tracker_key(TrackerSpec.parse(text)) for text in ("spot", "spot:threads=2", "opencv-kcf")]

    before, after = keys("a"), keys("b")
    assert len({*before[:2], *after[:2]}) == 4
    assert before[2] == after[2]


def test_failures_are_reported_and_lose_nothing_else(bench):
    write_sequence(Path("data/gappy"), path_of(5))
    Path("data/gappy/00000003.png").unlink()
    raising, crashing = f"{STILL}:fail_at=10", f"{STILL}:fail_at=10,crash=true"
    with pytest.raises(FollowspotError, match="3 of the runs failed"):
        bench(raising, crashing, options="")
    summary = json.loads(Path("out/report.json").read_text())
    causes = [failure["cause"] for failure in summary["failures"]]
    assert causes[0].endswith("00000003.png is missing")
    assert causes[1:] == ["RuntimeError: <b>bad</b> sequence", "its process died (exit status 7)"]
    assert [list(each["by_sequence"]) for each in summary["scores"]["one-pass"].values()] == [["steady"]] * 2
    assert list(summary["speed"]) == [raising, crashing]
    assert "&lt;b&gt;bad" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("tracker", "options", "cause"),
    [
        ("nope", "", "choose from spot.*opencv-csrt"),
        ("spot:nope=1", "", "nope"),
        ("spot:=1", "", "NAME or module:Class"),
        ("nowhere:Class", "", "No module named 'nowhere'"),
        ("pathlib:Path", "", "needs the methods init"),
        ("opencv-nano", "", "backbone=FILE.onnx,neckhead=FILE.onnx"),
        ("opencv-vit:net=data/steady/groundtruth.txt", "", "cannot create opencv-vit"),
        (STILL, "--protocol sideways", "unknown protocol"),
        (STILL, "--protocol backwards --layout otb", "holds only one-pass"),
        (STILL, "-o data/steady/groundtruth.txt/out", "cannot write"),
    ],
)
def test_bad_requests_are_refused_before_any_work(bench, tracker, options, cause):
    with pytest.raises(InputError, match=cause):
        bench(tracker, options=options)
    assert not Path("out").exists()


def test_somebody_elses_report_is_kept(bench):
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        bench(STILL)
    assert Path("out/report.html").read_text() == "mine"


def test_options_are_typed():
    spec = TrackerSpec.parse(r"a.b:C:n=1,rate=0.5,on=True,sizes=[1,2],path=C:\my net.onnx")
    assert (spec.name, list(spec.options.values())) == ("a.b:C", [1, 0.5, True, [1, 2], r"C:\my net.onnx"])


def test_the_timing_sample_is_bounded_and_follows_length():
    sequences = [Sequence(str(count), path_of(count), None) for count in (9000, 1000, 5)]
    windows = timing.choose_windows([], sequences, every_frame=False)
    assert [sum(window.sequence is each for window in windows) for each in sequences] == [18, 2, 0]
    assert {window.stop - window.start for window in windows} == {31}


@pytest.fixture
def ray_cluster():
    pytest.importorskip("ray")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # With clusters off, Ray keeps to loopback and does not look for the machine's outward address.
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "PYTHONPATH": str(TESTS)}
    settings["RAY_USAGE_STATS_REPORT_URL"] = ""  # it would otherwise report that its statistics are off
    with tempfile.TemporaryDirectory(prefix="ray") as folder:  # the paths of its sockets must be short
        # Without this file in its home, the head asks cloud metadata servers where it runs, even with statistics off.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        environment = (
            os.environ | settings | {"HOME": folder, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        )
        options = f"--port={port} --temp-dir={folder} --num-cpus=1 --object-store-memory=80000000"
        quiet = "--node-ip-address=127.0.0.1 --include-dashboard=false --disable-usage-stats"
        start = [sys.executable, "-m", "ray.scripts.scripts", *f"start --head --block {options} {quiet}".split()]
        with subprocess.Popen(
            start, env=environment | {"PYTHONUNBUFFERED": "1"}, stdout=subprocess.PIPE, text=True
        ) as head:
            try:
                assert any("Ray runtime started" in line for line in head.stdout)
                yield f"127.0.0.1:{port}", environment
            finally:
                head.terminate()
                head.communicate()


def test_ray_gives_the_local_results(bench, ray_cluster):
    address, environment = ray_cluster
    failing = f"{STILL}:fail_at=10"
    arguments = f"bench data -o on-ray --tracker spot --tracker {failing} --timing off --json --ray {address}"
    done = subprocess.run(
        [sys.executable, "-m", "followspot", *arguments.split()], env=environment, capture_output=True, timeout=120
    )
    summary = json.loads(done.stdout)
    assert (done.returncode, [failure["sequence"] for failure in summary["failures"]]) == (1, ["jumpy"])
    assert summary["scores"]["one-pass"]["spot"] == bench("spot")["scores"]["one-pass"]["spot"]

    write_clip("clip.mp4", 8)
    Path("jobs.csv").write_text("video,x,y,w,h\nclip.mp4,80,56,32,32\n")
    assert command("batch", "jobs.csv", "--ray", address, env=environment, timeout=120).returncode == 0
    assert Path("jobs-tracks/clip.csv").read_text() == command("track", "clip.mp4", "--box", "80,56,32,32").stdout


def test_a_ray_address_that_nobody_answers_is_refused_at_once(bench):
    pytest.importorskip("ray")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Ray cluster"):
            followspot("bench", "data", "--tracker", STILL, "--ray", f"127.0.0.1:{unheard.getsockname()[1]}")
