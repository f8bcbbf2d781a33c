"""Writing a video that keeps its source's sound, timing, orientation and colours, and nothing else of it."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from followspot.video.base import Video
from followspot.video.colour import FULL_RANGE, reformat
from followspot.video.containers import Container
from followspot.video.decoding import FALLBACK_FPS
from followspot.video.drawing import DrawableFrame
from followspot.video.files import VideoFile
from followspot.video.scheduling import keeping_scheduling
from followspot.video.sound import Sound

# Without B-frames, every container stores a variable rate exactly.
_ENCODER_OPTIONS = {
    "libx264": {"crf": "18", "preset": "veryfast", "bf": "0"},
    "libx265": {"crf": "18", "preset": "superfast", "x265-params": "bframes=0:log-level=none"},
    "libvpx-vp9": {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
    "libsvtav1": {"crf": "22", "preset": "11"},
}
_SMALLEST_HEVC = 64  # pixels a side; below that, x265 may write past its buffers
_FASTEST_AV1 = 240  # frames a second that the encoder plans for; the timestamps may say more


def write_video(
    drawables: Iterable[DrawableFrame],
    path: Path,
    kind: Container,
    source: Video,
    *,
    mute: bool = False,
    pixel_aspect: Fraction | None = None,
) -> None:
    """No metadata, subtitle or data stream is copied, since any of them may hold a location."""
    rest = iter(drawables)
    first = next(rest)
    rate = Fraction(source.fps or FALLBACK_FPS).limit_denominator(1001)
    is_stamped = isinstance(source, VideoFile) and source.has_timestamps and not source.given_fps
    tick = source.time_base if isinstance(source, VideoFile) and is_stamped else 1 / rate
    with ExitStack() as stack:
        try:
            output = stack.enter_context(av.open(f"file:{path}", "w", kind.format, container_options=kind.options))
            stream = _add_video(output, kind, first, source, rate, tick, pixel_aspect or source.pixel_aspect)
            sound = Sound(output, kind, None if mute else source, stack)
            for index, drawable in enumerate(chain([first], rest)):
                time = sound.video_start + (float(index / rate) if drawable.time is None else drawable.time)
                picture = _as_encoded(drawable.picture, stream.codec_context)
                picture.pts, picture.time_base = round(time / tick), tick
                sound.write_until(time)
                _mux(output, stream.encode(picture), rate)
            _mux(output, stream.encode(), rate)
            sound.finish()
            stack.close()
        except av.FFmpegError as error:
            with suppress(av.FFmpegError):
                stack.close()
            raise OSError(error.errno, error.strerror, path) from None


def _add_video(
    output: OutputContainer,
    kind: Container,
    first: DrawableFrame,
    source: Video,
    rate: Fraction,
    tick: Fraction,
    aspect: Fraction,
) -> av.VideoStream:
    picture = first.picture
    is_even = not (picture.width % 2 or picture.height % 2)
    encoder = kind.video if first.depth == 8 else kind.deep_video
    if encoder == "libx265" and min(picture.width, picture.height) < _SMALLEST_HEVC:
        encoder = kind.video
    options = dict(_ENCODER_OPTIONS[encoder])
    if isinstance(source, VideoFile) and (metadata := source.mastering.parameters(encoder)):
        key = f"{encoder.removeprefix('lib')}-params"
        options[key] = ":".join(filter(None, [options.get(key), *metadata]))
    if is_av1 := encoder == "libsvtav1":
        os.environ.setdefault("SVT_LOG", "1")  # errors only
    stream: Any = output.add_stream(encoder, min(rate, Fraction(_FASTEST_AV1)) if is_av1 else rate, options=options)
    codec = stream.codec_context
    codec.width, codec.height = picture.width, picture.height
    # Phones and browsers play only 4:2:0, but H.264 and HEVC have no odd sizes in it.
    codec.pix_fmt = ("yuv420p" if is_even or kind.format == "webm" else "yuv444p") + ("10le" if first.depth > 8 else "")
    codec.time_base = stream.time_base = tick
    codec.colorspace, codec.color_range = picture.colorspace, picture.color_range
    codec.sample_aspect_ratio = 1 / aspect if first.orientation.transpose else aspect
    codec.thread_type = "AUTO"
    if encoder == "libx265" and kind.format != "matroska":
        codec.codec_tag = "hvc1"  # the only spelling that Apple's players take
    if isinstance(source, VideoFile):
        codec.color_primaries, codec.color_trc = source.primaries, source.transfer
    stream.set_display_matrix(first.orientation.matrix)
    with keeping_scheduling():
        codec.open()
    return stream


def _as_encoded(picture: av.VideoFrame, codec: av.VideoCodecContext) -> av.VideoFrame:
    """A stream has one format, range and matrix, while a source may change them as it goes."""
    is_full = [each.color_range == FULL_RANGE for each in (picture, codec)]
    if (picture.format.name, picture.colorspace, is_full[0]) == (codec.pix_fmt, codec.colorspace, is_full[1]):
        return picture
    ranges = {"src_color_range": 1 + is_full[0], "dst_color_range": 1 + is_full[1]}
    return reformat(picture, format=codec.pix_fmt, dst_colorspace=codec.colorspace, **ranges)


def _mux(output: OutputContainer, packets: list[av.Packet], rate: Fraction) -> None:
    for packet in packets:
        packet.duration = max(1, round(1 / (rate * packet.time_base)))  # only the last frame's is used
        output.mux(packet)
