import json
import os
import subprocess
import sys
import time
from itertools import pairwise

import pytest
from footage import Oracle, command, picture, run, true_box, write_clip
from live_sources import RATE, encoded, named_pipe, paced, sending, serving

import followspot
from followspot import DamagedVideoError, InputError, State, Target, read_tracks
from followspot.formats.tracks_csv import HEADER
from followspot.trackers import TRACKERS
from followspot.video import live

BOX = ",".join(map(str, true_box(0)))
needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


class Slow(Oracle):
    def _follow(self, picture):
        time.sleep(0.03)
        self.passed.append(self._elapsed)
        return super()._follow(picture)


@pytest.fixture(autouse=True)
def trackers(monkeypatch):
    Slow.passed = []
    monkeypatch.setitem(TRACKERS, "spot", Oracle)
    monkeypatch.setitem(TRACKERS, "slow", Slow)


@needs_pipes
def test_rows_keep_the_numbers_and_times_of_the_source(tmp_path, caplog):
    pipe = named_pipe(tmp_path / "pipe", paced(encoded(60), 200))
    rows = list(followspot.track(pipe, true_box(0), tracker=Slow, live=True))
    frames = [row.frame for row in rows]
    assert (frames[0], frames[-1]) == (0, 59) and len(rows) < 40
    assert [(row.time, row.box) for row in rows] == [(frame / RATE, true_box(frame)) for frame in frames]
    assert Slow.passed == [later - earlier for earlier, later in pairwise(frames)]
    assert f"dropped {60 - len(rows)} of 60 frames" in caplog.text


def test_a_frame_with_a_box_is_never_dropped():
    off = (true_box(31)[0] + 5, *true_box(31)[1:])
    targets = [Target("b", {5: true_box(5), 31: off}), Target("a", {5: true_box(5)}, [range(40, 70)])]
    camera = paced(map(picture, range(80)), 400)
    rows = list(followspot.track(camera, targets=targets, start=5, stop=60, tracker=Slow, live=True))
    assert [row.id for row in rows] == ["b", "a"] * (len(rows) // 2) and len(rows) < 80
    assert [(row.frame, row.id) for row in rows if row.state is State.GIVEN] == [(5, "b"), (5, "a"), (31, "b")]
    assert (rows[-2].frame, rows[-2].box.x, rows[-1].state) == (59, true_box(59)[0] + 5, State.ABSENT)


def test_each_line_comes_before_the_next_frame_is_sent():
    words = [sys.executable, "-m", "followspot", "track", "-", "--box", BOX, "--live", "-f", "jsonl"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for index, chunk in enumerate(encoded(8, "yuv4mpegpipe", "wrapped_avframe")):
            process.stdin.write(chunk)
            line = json.loads(process.stdout.readline())
            assert (tuple(line), line["frame"], line["time"]) == (HEADER, index, index / RATE)
            assert abs(line["x"] - true_box(index)[0]) < 4
        process.stdin.close()
        assert process.wait(30) == 0


def test_an_mp4_can_be_redirected_but_not_piped(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", 40, options={"crf": "0"})
    with clip.open("rb") as file:
        assert len(command("track", "-", "--box", BOX, stdin=file).stdout.splitlines()) == 41
    done = command("track", "-", "--box", BOX, input=clip.read_text("latin-1"), encoding="latin-1")
    assert done.returncode == 1 and done.stderr.startswith("followspot: cannot read standard input: ")


@needs_pipes
@pytest.mark.parametrize("format", ["json", "jsonl", "mot", "cvat", "coco", "mlt", "after-effects"])
def test_a_pipe_gives_what_the_file_does(tmp_path, format):
    (tmp_path / "file").mkdir()
    (tmp_path / "file" / "a.ts").write_bytes(b"".join(chunks := encoded(20, "mpegts")))
    for source in tmp_path / "file" / "a.ts", named_pipe(tmp_path / "a.ts", chunks):
        run("track", source, "--box", BOX, "-f", format, "-o", source.with_name("out"))
    assert (tmp_path / "out").read_text() == (tmp_path / "file" / "out").read_text()


@pytest.mark.parametrize("name", ["out.csv", "out.json", "out.jsonl"])
@pytest.mark.parametrize("flags", [(), ("--live",)])
def test_a_stalled_stream_keeps_its_rows(tmp_path, monkeypatch, name, flags):
    monkeypatch.setattr(live, "_TIMEOUT", 0.5)
    with serving(sending(encoded(20))) as port, pytest.raises(DamagedVideoError, match=f"nothing for 0.5 s; .*{name}"):
        run("track", f"tcp://127.0.0.1:{port}", "--box", BOX, "-o", tmp_path / name, *flags)
    assert list(read_tracks(tmp_path / name).rows())[-1].box == true_box(19)


@needs_pipes
def test_ctrl_c_keeps_the_json_of_a_live_source(tmp_path, monkeypatch):
    class Interrupted(Oracle):
        def _follow(self, picture):
            if picture.index == 7:
                raise KeyboardInterrupt
            return super()._follow(picture)

    monkeypatch.setitem(TRACKERS, "spot", Interrupted)
    assert not run("track", named_pipe(tmp_path / "pipe", encoded(20)), "--box", BOX, "-o", tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["video"]["frames"] == 7


def test_json_lines_read_back_under_any_name(tmp_path):
    targets = [Target('<a> "é"', {0: (1.125, 2, 30, 40)}, [range(2, 4)])]
    rows = list(followspot.track([picture(index) for index in range(6)], targets=targets))
    followspot.export(rows, tmp_path / "a.jsonl")
    text = (tmp_path / "a.jsonl").read_text()
    (tmp_path / "a.partial").write_text(text.replace("\n", "\r\n\r\n"), "utf-16")
    for name in "a.jsonl", "a.partial":
        read = list(read_tracks(tmp_path / name).rows())
        assert read[:1] + read[2:4] == rows[:1] + rows[2:4] and read[5].box == pytest.approx(rows[5].box, abs=0.006)
    (tmp_path / "a.jsonl").write_text(text[:-20])
    with pytest.raises(InputError, match="line 6"):
        read_tracks(tmp_path / "a.jsonl")
