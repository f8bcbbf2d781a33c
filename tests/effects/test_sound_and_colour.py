import os
import struct
import sys
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from footage import number_of, picture, run, with_box, with_crop, write_clip

from followspot import Box, DamagedVideoError, Row, State, open_video, render

ROWS = [Row(0, None, "a", Box(20, 40, 30, 30), 1, State.GIVEN)]


def tones(count, rate=48000, seconds=0.5):
    """Channel n has 400 + 130 n Hz."""
    return 0.3 * np.sin(np.outer(np.arange(int(rate * seconds)) / rate, 400 + 130 * np.arange(count)) * 2 * np.pi)


def sounding(path, codec, samples, layout="mono", rate=48000, start=0, count=12):
    def setup(container, _):
        audio = container.add_stream(codec, rate, layout=layout)
        for place in range(0, len(samples), 1000):
            frame = av.AudioFrame.from_ndarray(np.float32(samples[place : place + 1000]).reshape(1, -1), "flt", layout)
            frame.sample_rate, frame.pts, frame.time_base = rate, round(start * rate) + place, Fraction(1, rate)
            container.mux(audio.encode(frame))
        container.mux(audio.encode())

    stamps = [round(1000 * max(start, 0)) + 40 * index for index in range(count)]
    return write_clip(path, count, stamps=stamps, setup=setup)


def heard(path):
    """[samples, channels] at 48 kHz."""
    resampler = av.AudioResampler("flt", rate=48000)
    with av.open(path) as container:
        parts = [part for frame in container.decode(audio=0) for part in resampler.resample(frame)]
    return np.concatenate([part.to_ndarray().reshape(part.samples, -1) for part in parts])


def pitches(samples):
    return (np.abs(np.fft.rfft(samples[6000:10800], axis=0)).argmax(0) * 10).tolist()


def rendered(clip, suffix, **options):
    render(clip, ROWS, output := clip.with_name(f"out{suffix}"), **options)
    return output


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".webm"])
@pytest.mark.parametrize("count", [3, 4, 5, 6, 7, 8, 10])
def test_sound_that_is_encoded_again_keeps_every_channel(tmp_path, count, suffix):
    clip = sounding(tmp_path / "a.mkv", "pcm_f32le", tones(count, seconds=0.25), f"{count} channels", count=2)
    assert pitches(heard(rendered(clip, suffix))) == [400 + 130 * channel for channel in range(count)]


def test_sound_that_the_container_refuses_is_encoded_again(tmp_path):
    clip = sounding(tmp_path / "a.mkv", "libmp3lame", tones(1, 8000), rate=8000)
    assert pitches(heard(rendered(clip, ".mp4"))) == [400]


def test_plain_sound_is_copied(tmp_path):
    clip = sounding(tmp_path / "a.mp4", "aac", tones(1))
    assert np.array_equal(heard(rendered(clip, ".mp4")), heard(clip))


@pytest.mark.parametrize("codec", ["aac", "mp2"])
def test_sound_that_changes_its_layout_and_rate(tmp_path, codec):
    first = sounding(tmp_path / "a.ts", codec, tones(1, 44100), rate=44100, start=1)
    second = sounding(tmp_path / "b.ts", codec, tones(2), "stereo", start=1.52)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    samples = heard(rendered(first, ".mp4"))
    assert (pitches(samples), pitches(samples[24000:])) == ([400, 400], [400, 530])
    assert len(samples) / 48000 == pytest.approx(1.04, abs=0.06)


def test_sound_across_the_wrap_of_a_transport_streams_clock(tmp_path):
    output = rendered(sounding(tmp_path / "a.ts", "aac", tones(1), start=2**33 / 90000 - 0.3), ".mp4")
    assert len(heard(output)) / 48000 == pytest.approx(0.5, abs=0.05)
    assert open_video(output).count == 12


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
@pytest.mark.parametrize("codec", ["aac", "pcm_s16le"])
@pytest.mark.parametrize("kept", [[(0.35, 0.2)], [(0, 0.15)], [(0, 0.15), (0.35, 0.15)]], ids=str)
def test_sound_that_an_edit_list_hides_is_not_in_the_result(tmp_path, kept, codec, suffix):
    samples = tones(1, seconds=0.6) * (np.abs(np.arange(28800) / 48000 - 0.25) < 0.04)[:, None]
    clip = sounding(tmp_path / "a.mov", codec, samples)
    assert np.abs(heard(clip)).max() > 0.2
    entries = b"".join(struct.pack(">3I", int(1000 * length), int(48000 * start), 1 << 16) for start, length in kept)
    with_box(clip, [b"moov", b"trak", b"edts", b"elst"], struct.pack(">2I", 0, len(kept)) + entries)
    output = rendered(clip, suffix)
    output.write_bytes(output.read_bytes().replace(b"edts", b"free"))  # nor may it be merely hidden again
    assert np.abs(heard(output)).max() < 0.01


@pytest.mark.parametrize(
    ("pix_fmt", "suffix", "expected"),
    [
        ("yuv444p", ".mp4", "yuv420p"),
        ("yuv422p", ".mov", "yuv420p"),
        ("yuv411p", ".webm", "yuv420p"),
        ("yuv422p10le", ".mp4", "yuv420p10le"),
        ("yuv444p12le", ".webm", "yuv420p10le"),
    ],
)
def test_a_result_is_in_a_form_that_phones_play(tmp_path, pix_fmt, suffix, expected):
    output = rendered(write_clip(tmp_path / "a.mkv", 3, codec="ffv1", pix_fmt=pix_fmt), suffix)
    with av.open(output) as container:
        assert container.streams.video[0].codec_context.pix_fmt == expected
    assert list(map(number_of, open_video(output).frames())) == [0, 1, 2]


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="only root on Linux may make threads real-time")
def test_av1_leaves_no_thread_real_time(tmp_path):
    def note(*_):
        for thread in Path("/proc/self/task").iterdir():
            with suppress(ProcessLookupError):
                policies.add(os.sched_getscheduler(int(thread.name)))

    policies, usual = set(), os.sched_getscheduler(0)
    clip = write_clip(tmp_path / "a.mkv", 3, codec="ffv1", pix_fmt="yuv420p10le")
    render(clip, ROWS, tmp_path / "b.webm", progress=note)
    note()
    assert policies == {usual}


def test_an_even_crop_of_an_odd_video_is_4_2_0(tmp_path):
    render([picture(0, 193, 129)] * 2, ROWS, tmp_path / "a.mp4", "crop")
    assert open_video(tmp_path / "a.mp4").frame(0).stored.chroma_shifts == (1, 1)


@pytest.mark.parametrize("formats", [("yuv420p", "yuvj420p"), ("yuvj420p", "yuv420p"), ("yuvj420p", "yuv420p10le")])
def test_a_change_of_range_leaves_the_contrast_alone(tmp_path, formats):
    parts = [write_clip(tmp_path / "a.ts", 3, pix_fmt=name).read_bytes() for name in formats]
    (clip := tmp_path / "b.ts").write_bytes(b"".join(parts))
    before, after = (np.array(list(open_video(path).frames()), float) for path in (clip, rendered(clip, ".mp4")))
    assert np.abs(after - before)[:, :16].mean((1, 2, 3)).max() < 2


def hdr_clip(path, transfer, parameters=""):
    def tag(_, stream):
        codec = stream.codec_context
        codec.colorspace, codec.color_primaries, codec.color_trc = 9, 9, transfer

    options = {"preset": "ultrafast", "x265-params": f"log-level=none{parameters}"}
    dark = np.full((128, 192, 3), 20, np.uint8)
    return write_clip(path, 2, codec="libx265", pix_fmt="yuv420p10le", options=options, setup=tag, draw=lambda _: dark)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_hdr10_metadata_is_kept(tmp_path, suffix):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    clip = hdr_clip(tmp_path / "a.mp4", 16, f":master-display={display}:max-cll=900,400")
    mastering = open_video(rendered(clip, suffix)).mastering
    assert mastering.light == (900, 400)
    expected = [0.265, 0.69, 0.15, 0.06, 0.68, 0.32, 0.3127, 0.329, 1000, 0.005]
    assert list(map(float, mastering.display)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("transfer", "white"), [(16, 0.58), (18, 0.75), (1, 1)])
def test_white_is_drawn_at_203_nits_on_hdr(tmp_path, transfer, white):
    render(hdr_clip(tmp_path / "a.mp4", transfer), ROWS, tmp_path / "b.mp4", "fill", colour="white")
    edge = open_video(tmp_path / "b.mp4").frame(0)[45:65, 25:45]
    assert edge.mean((0, 1)) / 255 == pytest.approx([white] * 3, abs=0.03)


def test_what_a_container_crops_off_is_not_in_the_result(tmp_path):
    clip = with_crop(write_clip(tmp_path / "a.mp4", 2), 10, 20, 150, 100)
    result = np.asarray(open_video(rendered(clip, ".mp4")).frame(1), float)
    assert np.abs(result - picture(1)[20:120, 10:160]).mean() < 4


def test_a_given_rate_retimes_the_result(tmp_path):
    assert open_video(rendered(write_clip(tmp_path / "a.mp4", 3), ".mp4", fps=10)).times == [0, 0.1, 0.2]


@pytest.mark.parametrize("name", ["b.mp4", "b.png"])
def test_a_cut_file_is_tracked_and_rendered_as_far_as_it_goes(tmp_path, name):
    clip = write_clip(tmp_path / "a.mkv", 24)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    with pytest.raises(DamagedVideoError, match=f"{name} has the frames up to there"):
        run("render", clip, "--box=80,56,32,32", "-o", tmp_path / name)
    assert open_video(tmp_path / name).count == (1 if name == "b.png" else open_video(clip).count)
