"""Writing a video that keeps its source's sound, timing, orientation and colours, and nothing else of it."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from followspot.errors import FollowspotError
from followspot.video.base import Video
from followspot.video.decoding import FALLBACK_FPS
from followspot.video.drawing import DrawableFrame
from followspot.video.files import VideoFile


@dataclass(frozen=True)
class Container:
    format: str
    video: str = "libx264"
    deep_video: str = "libx265"  # few players take 10-bit H.264
    audio: str = "aac"
    copied_audio: tuple[str, ...] = ("aac", "mp3", "ac3", "eac3", "alac", "flac", "opus")
    options: dict[str, str] = field(default_factory=dict)


_FAST_START = {"movflags": "+faststart"}
_PCM = ("pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be")
CONTAINERS = {
    ".mp4": Container("mp4", options=_FAST_START),
    ".mov": Container("mov", copied_audio=("aac", "mp3", "ac3", "eac3", "alac", *_PCM), options=_FAST_START),
    ".mkv": Container("matroska", copied_audio=(*Container.copied_audio, "vorbis", *_PCM)),
    ".webm": Container("webm", "libvpx-vp9", "libvpx-vp9", "libopus", ("opus", "vorbis")),
}
# Without B-frames, every container stores a variable rate exactly.
_ENCODER_OPTIONS = {
    "libx264": {"crf": "18", "preset": "veryfast", "bf": "0"},
    "libx265": {"crf": "18", "preset": "superfast", "x265-params": "bframes=0:log-level=none"},
    "libvpx-vp9": {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
}


def write_video(drawables: Iterable[DrawableFrame], path: Path, kind: Container, source: Video) -> None:
    """No metadata, subtitle or data stream is copied, since any of them may hold a location."""
    rest = iter(drawables)
    first = next(rest)
    rate = Fraction(source.fps or FALLBACK_FPS).limit_denominator(1001)
    tick = source.time_base if isinstance(source, VideoFile) else 1 / rate
    with ExitStack() as stack:
        try:
            output = stack.enter_context(av.open(f"file:{path}", "w", kind.format, container_options=kind.options))
            stream = _add_video(output, kind, first, source, rate, tick)
            sound = _Sound(output, kind, source, stack)
            for index, drawable in enumerate(chain([first], rest)):
                time = sound.video_start + (float(index / rate) if drawable.time is None else drawable.time)
                drawable.picture.pts, drawable.picture.time_base = round(time / tick), tick
                sound.write_until(time)
                _mux(output, stream.encode(drawable.picture), rate)
            _mux(output, stream.encode(), rate)
            sound.finish()
            stack.close()
        except av.FFmpegError as error:
            with suppress(av.FFmpegError):
                stack.close()
            raise FollowspotError(f"cannot write {str(path).removesuffix('.partial')}: {error.strerror}") from None


def _add_video(
    output: OutputContainer, kind: Container, first: DrawableFrame, source: Video, rate: Fraction, tick: Fraction
) -> av.VideoStream:
    encoder = kind.video if first.depth == 8 else kind.deep_video
    stream: Any = output.add_stream(encoder, rate, options=_ENCODER_OPTIONS[encoder])
    picture, codec = first.picture, stream.codec_context
    codec.width, codec.height, codec.pix_fmt = picture.width, picture.height, picture.format.name
    codec.time_base = stream.time_base = tick
    codec.colorspace, codec.color_range = picture.colorspace, picture.color_range
    codec.sample_aspect_ratio = 1 / source.pixel_aspect if first.orientation.transpose else source.pixel_aspect
    codec.thread_type = "AUTO"
    if encoder == "libx265" and kind.format != "matroska":
        codec.codec_tag = "hvc1"  # the only spelling that Apple's players take
    if isinstance(source, VideoFile):
        codec.color_primaries, codec.color_trc = source.primaries, source.transfer
    stream.set_display_matrix(first.orientation.matrix)
    return stream


def _mux(output: OutputContainer, packets: list[av.Packet], rate: Fraction) -> None:
    for packet in packets:
        packet.duration = max(1, round(1 / (rate * packet.time_base)))  # only the last frame's is used
        output.mux(packet)


class _Sound:
    """The source's audio streams: copied where the container can hold them, and encoded again where it can't."""

    def __init__(self, output: OutputContainer, kind: Container, source: Video, stack: ExitStack) -> None:
        self._output = output
        self._streams: dict[int, Any] = {}
        self._encoded: set[int] = set()
        self._packets: Iterator[av.Packet] = iter(())
        self._time = self.video_start = 0.0
        if not isinstance(source, VideoFile):
            return
        container, _ = source.open_container()
        stack.enter_context(container)
        for stream in container.streams.audio:
            if stream.codec_context is not None and stream.codec_context.sample_rate:
                self._add(stream, kind)
        if self._streams:
            self._origin = max(container.start_time or 0, 0) / av.time_base
            self.video_start = max(float((source.first_stamp or 0) * source.time_base) - self._origin, 0)
            self._packets = self._read(container)

    def write_until(self, time: float) -> None:
        while self._time <= time and (packet := next(self._packets, None)) is not None:
            self._time = float((packet.dts or 0) * packet.time_base)
            target = self._streams[packet.stream_index]
            if packet.stream_index in self._encoded:
                with suppress(av.InvalidDataError):  # players skip a bad packet too
                    for frame in packet.decode():
                        self._output.mux(target.encode(frame))
            else:
                packet.stream = target
                self._output.mux(packet)

    def finish(self) -> None:
        self.write_until(float("inf"))
        for index in self._encoded:
            self._output.mux(self._streams[index].encode())

    def _add(self, stream: av.AudioStream, kind: Container) -> None:
        target: Any
        if stream.codec_context.codec.canonical_name in kind.copied_audio:
            target = self._output.add_stream_from_template(stream)
            target.metadata.clear()
        else:
            layout = {1: "mono", 6: "5.1"}.get(stream.codec_context.channels, "stereo")
            target = self._output.add_stream(kind.audio, 48000, layout=layout)
            target.codec_context.bit_rate = 96000 * target.codec_context.channels
            self._encoded.add(stream.index)
        if stream.language:
            target.metadata["language"] = stream.language
        self._streams[stream.index] = target

    def _read(self, container: InputContainer) -> Iterator[av.Packet]:
        """Packets on the output's clock. Muxers refuse time that runs backwards, as it does in joined recordings."""
        ends: dict[int, int] = {}
        shifts = {index: round(self._origin / (container.streams[index].time_base or 1)) for index in self._streams}
        with suppress(av.InvalidDataError):  # the video's decoder reports damage
            for packet in container.demux([container.streams[index] for index in self._streams]):
                if packet.size and packet.dts is not None:
                    index, length = packet.stream_index, packet.duration or 1
                    if index in ends and packet.dts - shifts[index] <= ends[index] - length:
                        shifts[index] = packet.dts - ends[index]
                    packet.pts = packet.dts = packet.dts - shifts[index]
                    ends[index] = packet.dts + length
                    yield packet
