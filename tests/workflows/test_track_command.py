import csv
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from footage import Oracle, command, picture, run, true_box, write_clip
from PIL import Image

from followspot import DamagedVideoError, InputError, read_tracks
from followspot.boxes import iou
from followspot.trackers import TRACKERS


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", container_options={"movflags": "faststart"})


@pytest.fixture(autouse=True)
def oracle(monkeypatch):
    monkeypatch.setitem(TRACKERS, "oracle", Oracle)


def typed(frame):
    return ",".join(map(str, true_box(frame)))


def test_spot_follows_the_square_and_prints_the_csv(clip):
    done = command("track", clip, "--box", typed(20), "--frame", 20, "--threads", 1)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("frame,time,id,x,y,w,h,confidence,state\n")
    assert f"\n20,0.800000,1,{typed(20)},1.000,given\n" in done.stdout
    boxes = [[float(row[key]) for key in "xywh"] for row in csv.DictReader(io.StringIO(done.stdout))]
    assert iou(boxes, [true_box(frame) for frame in range(40)]).mean() > 0.6


@pytest.mark.parametrize(
    ("words", "cause"),
    [("--box 10, 20, 30, 40", "without spaces"), ("--boxx 1,2,3,4", "--boxx"), ("--threads many", "many")],
)
def test_a_mistyped_command_gets_one_line(clip, words, cause):
    done = command("track", clip, *words.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr


def test_the_bare_command_shows_its_help_or_version():
    assert "Commands:" in command().stdout
    assert command("--version").stdout.startswith("followspot 0.")


@pytest.mark.parametrize(("name", "advice"), [("paths.XLSX", "name a .csv"), ("out.mp4", "followspot render")])
def test_a_csv_is_not_written_under_the_name_of_a_workbook_or_video(clip, tmp_path, name, advice):
    with pytest.raises(InputError, match=advice):
        run("track", clip, "--box", typed(0), "-o", tmp_path / name)
    assert not any(tmp_path.iterdir())


def test_spot_gives_each_target_its_solo_rows(clip, tmp_path):
    boxes = {"partly outside": "-9.5,-3.25,30,30", "tiny": "50,50,2,2", "whole": "0,0,192,128"}
    run("track", clip, *(f"--box={name}={box}" for name, box in boxes.items()), "--end=9", "-o", tmp_path / "all.csv")
    for track in read_tracks(tmp_path / "all.csv").tracks:
        run("track", clip, f"--box={track.name}={boxes[track.name]}", "--end=9", "-o", tmp_path / f"{track.name}.csv")
        assert list(read_tracks(tmp_path / f"{track.name}.csv").rows()) == list(track)
        assert len(track) == 10


def test_names_corrections_times_and_absences(clip, tmp_path):
    flags = [f"--box==1+1={typed(10)}@0.4s", f"--box==1+1={typed(20)}@20", f"--box=a/b={typed(8)}", "--frame=8"]
    flags += ["--absent=a/b=0:01-", "--start=5", "--end=29", "--tracker=oracle"]
    run("track", clip, *flags, "-o", tmp_path / "out.csv")
    assert f"10,0.400000,'=1+1,{typed(10)}," in (tmp_path / "out.csv").read_text()
    first, second = read_tracks(tmp_path / "out.csv").tracks
    assert (first.name, list(first.target.boxes), first.spans()) == ("=1+1", [10, 20], [range(5, 30)])
    assert (second.name, list(second.target.boxes), second.target.absent) == ("a/b", [8], (range(25, 30),))

    flags = ["--boxes", tmp_path / "out.csv", f"--box=a/b={typed(27)}@27", "--tracker=oracle"]
    run("track", clip, *flags, "-o", tmp_path / "again.csv")
    second = read_tracks(tmp_path / "again.csv").targets[1]
    assert (list(second.boxes), second.absent) == ([8, 27], (range(25, 27),))


def test_a_folder_has_times_only_with_a_rate(tmp_path, capfd):
    for index in range(2):
        Image.fromarray(picture(index)).save(tmp_path / f"{index}.png")
    for flags, time in ([], ""), (["--fps=4"], "0.250000"):
        run("track", tmp_path, "--box", typed(0), "--tracker=oracle", *flags)
        assert capfd.readouterr().out.endswith(f"\n1,{time},1,{typed(1)},0.900,tracked\n")
    with pytest.raises(InputError, match="replace the input"):
        run("track", tmp_path, "--box", typed(0), "--format=csv", "-o", tmp_path / "1.png", "--overwrite")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "followspot ui"),
        (["--box=1,2,3"], "four numbers"),
        (["--box=1,2,3,4", "--frame=1.5"], "nor a time, such as 4.5s"),
        (["--box=1,2,3,4", "--frame=9s"], "no frame at 9 s"),
        (["--box=1,2,3,4", "--box=1,2,3,4@5"], "need names"),
        (["--box=a=1,2,3,4", "--box=a=5,6,7,8"], "two boxes on frame 0"),
        (["--box=1,2,3,4", "--frame=1", "--frame=2"], "one for all boxes"),
        (["--box=1,2,3,4", "--absent=0-5"], "also marked absent"),
        (["--box=1,2,3,4", "--absent=9-5"], "no stretch"),
        (["--box=a=1,2,3,4", "--absent=b=5-9"], "one of the targets: a"),
        (["--box=1,2,3,4", "--threads=0"], "threads must be a whole number from 1"),
        (["--box=1,2,3,4", "-o", "no/such/out.csv"], "cannot write"),
    ],
)
def test_bad_flags(clip, flags, message):
    with pytest.raises(InputError, match=message):
        run("track", clip, *flags)


def test_an_error_is_one_line(tmp_path):
    done = command("track", tmp_path / "no.mp4", "--box", "1,2,3,4", "-o", tmp_path / "out.csv")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert not list(tmp_path.iterdir())


def test_nothing_is_replaced_unasked_and_inputs_never(clip, tmp_path):
    boxes = tmp_path / "boxes.csv"
    boxes.write_text(text := "frame,x,y,w,h\n0,1,2,3,4\n")
    with pytest.raises(InputError, match="--overwrite"):
        run("track", clip, "--box=1,2,3,4", "-o", boxes)
    for output in clip, boxes:
        with pytest.raises(InputError, match="replace the input"):
            run("track", clip, "--boxes", boxes, "--format=csv", "-o", output, "--overwrite")
    assert boxes.read_text() == text


def test_a_truncated_video_gives_its_rows_but_replaces_no_older_file(clip, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    arguments = "track", tmp_path / "cut.mp4", "--box", typed(0), "--tracker=oracle", "-o", tmp_path / "out.csv"
    with pytest.raises(DamagedVideoError, match=r"cut short.*out.csv$") as error:
        run(*arguments)
    last = read_tracks(tmp_path / "out.csv").last_frame
    assert 10 < last < 39
    assert f"after frame {last};" in str(error.value)

    (tmp_path / "out.csv").write_text("older")
    with pytest.raises(DamagedVideoError, match=r"out.csv.partial$"):
        run(*arguments, "--overwrite")
    assert (tmp_path / "out.csv").read_text() == "older"
    assert read_tracks(tmp_path / "out.csv.partial").last_frame == last


def test_an_interrupted_run_leaves_whole_rows_and_the_older_file(clip, tmp_path, monkeypatch, capfd):
    class Interrupted(Oracle):
        def _follow(self, picture):
            if picture.index == 7:
                assert read_tracks(tmp_path / "out.csv.partial").last_frame == 6
                raise KeyboardInterrupt
            return super()._follow(picture)

    monkeypatch.setitem(TRACKERS, "oracle", Interrupted)
    (tmp_path / "out.csv").write_text("older")
    assert run("track", clip, "--box", typed(0), "--tracker=oracle", "-o", tmp_path / "out.csv", "--overwrite") == 130
    assert "the rows for 7 frames are in" in capfd.readouterr().err
    assert (tmp_path / "out.csv").read_text() == "older"
    assert read_tracks(tmp_path / "out.csv.partial").last_frame == 6


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_ctrl_c_ends_a_live_source_well(tmp_path):
    data = write_clip(tmp_path / "a.nut", 30, codec="mjpeg", pix_fmt="yuvj420p").read_bytes()
    os.mkfifo(tmp_path / "pipe")
    arguments = [sys.executable, "-m", "followspot", "track", tmp_path / "pipe", "--box", typed(0)]
    with (
        subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process,
        (tmp_path / "pipe").open("wb") as pipe,
    ):
        pipe.write(data)
        pipe.flush()
        lines = [process.stdout.readline() for _ in range(4)]
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    assert lines[-1].startswith("2,0.080000,1,")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's limits and devices")
def test_a_full_disk_gets_one_line_that_names_the_file(clip, tmp_path, monkeypatch):
    import resource

    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or the limit would leave bytecode that is cut short
    (tmp_path / "a.csv").write_text("frame,x,y,w,h\n" + "".join(f"{frame},1,2,3,4\n" for frame in range(40)))
    for words in ("export", "a.csv", "-o", "b.json"), ("render", clip, "a.csv", "-o", "b.mp4"):
        done = command(*words, cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
        assert (done.returncode, done.stderr) == (1, f"followspot: {words[-1]}: File too large\n")
    with Path("/dev/full").open("w") as full:
        words = [sys.executable, "-m", "followspot", "export", tmp_path / "a.csv", "-f", "mot"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "followspot: standard output: No space left on device\n")
