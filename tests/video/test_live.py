import os
import socket
import sys
import threading
import time

import av
import numpy as np
import pytest
from footage import number_of, picture, write_clip
from live_sources import RATE, encoded, in_background, named_pipe, paced, rtsp_camera, sending, serving

from followspot import DamagedVideoError, InputError, open_video
from followspot.video import as_live, as_video, live

needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(live, "_TIMEOUT", 1.0)


def until_it_breaks(video, message):
    frames = []
    with pytest.raises(DamagedVideoError, match=message):
        frames.extend((frame.index, number_of(frame)) for frame in video.frames())
    return frames


@needs_pipes
@pytest.mark.parametrize(("format", "enough"), [("mpegts", 4), ("nut", 8)])
def test_the_first_frame_does_not_wait_for_many_more(tmp_path, format, enough):
    chunks, has_come, waits = encoded(30, format), threading.Event(), []

    def source():
        yield from chunks[:enough]
        waits.append(has_come.wait(10))
        yield from chunks[enough:]

    video = open_video(named_pipe(tmp_path / "pipe", source()))
    frames = video.frames()
    assert number_of(next(frames)) == 0
    has_come.set()
    assert [(number_of(frame), frame.time) for frame in frames] == [(n, n / RATE) for n in range(1, 30)]
    assert (waits, video.fps) == ([True], RATE)


def test_a_late_reader_gets_the_newest_frame_and_a_copy_of_it():
    steps, done, buffer = threading.Semaphore(0), threading.Semaphore(0), picture(0)

    def camera():
        for index in range(100):
            buffer[:] = picture(index)
            yield buffer
            done.release()
            steps.acquire()

    video = as_live(as_video(camera(), fps=10))
    frames, expected = video.frames(), 0
    taken = [next(frames)]
    done.acquire()
    for lateness in np.random.default_rng(0).integers(1, 9, 10).tolist():
        for _ in range(lateness):
            steps.release()
            done.acquire()
        taken.append(next(frames))
        assert (taken[-1].index, taken[-1].time) == (expected := expected + lateness, expected / 10)
    assert [number_of(frame) for frame in taken] == [frame.index for frame in taken]
    assert video.dropped == expected - 10
    frames.close()
    steps.release()


def test_a_file_is_played_at_its_own_speed(tmp_path):
    video, started = open_video(write_clip(tmp_path / "a.mp4", 12), live=True), time.monotonic()
    for frame in video.frames():
        assert time.monotonic() - started >= frame.time
    assert frame.index == 11
    with pytest.raises(InputError, match="no frame rate"):
        as_live(as_video([picture(0)]))


@pytest.mark.parametrize("format", ["mpegts", "nut", "flv", "h264"])
def test_a_stream_that_stalls_says_so_after_its_frames(impatient, format):
    with serving(sending(encoded(20, format))) as port:
        frames = until_it_breaks(open_video(f"tcp://127.0.0.1:{port}"), "after .. frames: it sent nothing for 1 s")
    assert frames in ([(n, n) for n in range(count)] for count in (18, 19, 20))  # a format may hold its last ones back


def test_a_stream_that_never_starts_says_so(impatient):
    with serving(sending([])) as port, pytest.raises(InputError, match=f"{port}: it sent no video for 1 s"):
        open_video(f"TCP://127.0.0.1:{port}")


def test_a_slow_reader_is_no_stall(impatient):
    with serving(sending(encoded(20, "mpegts"), closes=True)) as port:
        frames = open_video(f"tcp://127.0.0.1:{port}").frames()
        next(frames)
        time.sleep(1.2)
        assert len(list(frames)) == 19


def test_rtsp_asks_for_tcp_first(impatient):
    transports = []
    with serving(rtsp_camera(encoded(30, "h264"), transports)) as port:
        video = open_video(f"rtsp://user:secret@127.0.0.1:{port}/camera")
        frames = until_it_breaks(video, f"^rtsp://127.0.0.1:{port}/camera broke off")
    assert frames[:28] == [(n, n) for n in range(28)]
    assert [each.split(";")[0] for each in transports] == ["RTP/AVP/TCP"]


def test_frames_lost_over_udp_are_reported_and_the_rest_keep_their_numbers(impatient, caplog):
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]

    def send(chunks):
        time.sleep(0.3)  # for the reader to start listening
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for index, chunk in enumerate(paced(chunks, 200)):
                if index not in range(13, 20):
                    sender.sendto(chunk, ("127.0.0.1", port))

    in_background(send, encoded(40, "mpegts"))
    video = open_video(f"udp://127.0.0.1:{port}?localaddr=127.0.0.1")
    video.needed_frames = {15}
    frames = until_it_breaks(video, "it sent nothing")
    assert frames[:30] == [*((n, n) for n in range(13)), (15, 20), *((n, n) for n in range(20, 36))]
    video.report_losses()
    assert "7 of its frames never arrived" in caplog.text


def test_a_mac_camera_gets_a_rate_that_it_has_and_may_ask_to_try_again(tmp_path, monkeypatch):
    clip, open_file, asked = write_clip(tmp_path / "a.nut", 10), av.open, []

    class Camera:
        """As AVFoundation: no frame is ready on every other read."""

        def __init__(self):
            self.file = open_file(clip)
            self.packets = self.file.demux()

        def __getattr__(self, name):
            return getattr(self.file, name)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.file.close()

        def demux(self, _stream):
            for packet in self.packets:
                yield packet
                raise av.BlockingIOError(35, "Resource temporarily unavailable")

    def open_camera(url, _mode, format, container_options, timeout):
        asked.append((url, format))
        if container_options.get("framerate") != "25":
            raise av.FFmpegError(5, "Input/output error")
        return Camera()

    monkeypatch.setattr(av, "open", open_camera)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert [number_of(frame) for frame in open_video("camera:1").frames()] == list(range(10))
    assert set(asked) == {("1:none", "avfoundation")}
