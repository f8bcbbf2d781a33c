"""A source's audio streams in a render: copied where that gives what the source plays, and otherwise encoded again."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from followspot.video.base import Video
from followspot.video.containers import Container
from followspot.video.files import VideoFile
from followspot.video.sound_encoding import SoundEncoder, can_hold, form_of

# Samples that the usual encoders put before the sound. Where a file skips any other number, it hides real sound.
_PRIMING = {
    "aac": (1024, 2048, 2112),
    "mp3": (576, 1105),
    "ac3": (256,),
    "eac3": (256,),
    "opus": (120, 312, 356, 3840),
    "vorbis": (128, 256, 1024),
}


class Sound:
    def __init__(self, output: OutputContainer, kind: Container, source: Video | None, stack: ExitStack) -> None:
        self._output = output
        self._copies: dict[int, av.AudioStream] = {}
        self._encoders: dict[int, SoundEncoder] = {}
        self._packets: Iterator[av.Packet] = iter(())
        self._time = self.video_start = 0.0
        if not isinstance(source, VideoFile):
            return
        container = stack.enter_context(source.open_container()[0])
        surveys = _survey(source) if container.streams.audio else {}
        if not surveys:
            return
        streams: list[Any] = [container.streams[index] for index in surveys]
        for stream in streams:
            self._add(stream, surveys[stream.index], kind)
        # Times may be below 0, where a transport stream's clock wraps.
        first_picture = float((source.first_stamp or 0) * source.time_base)
        origin = min(first_picture, *(survey.start for survey in surveys.values()))
        self.video_start = first_picture - origin
        self._packets = _on_one_clock(container, streams, origin)

    def write_until(self, time: float) -> None:
        while self._time <= time and (packet := next(self._packets, None)) is not None:
            self._time = float((packet.dts or 0) * packet.time_base)
            if encoder := self._encoders.get(packet.stream_index):
                for frame in _decoded(packet):
                    for encoded in encoder.encode(frame, frame.time):
                        self._output.mux(encoded)
            elif not packet.is_discard or self._time < 0:  # the priming, but no trimmed end
                packet.stream = self._copies[packet.stream_index]
                self._output.mux(packet)

    def finish(self) -> None:
        self.write_until(math.inf)
        for encoder in self._encoders.values():
            self._output.mux(list(encoder.finish()))

    def _add(self, stream: av.AudioStream, survey: "_Survey", kind: Container) -> None:
        is_plain = len(survey.forms) == 1 and not survey.is_trimmed
        is_known = stream.codec_context.codec.canonical_name in kind.copied_audio
        if is_plain and is_known and can_hold(kind, lambda trial: trial.add_stream_from_template(stream)):
            target = self._copies[stream.index] = self._output.add_stream_from_template(stream)
            target.metadata.clear()
        else:
            widest = max((av.AudioLayout(layout) for _, layout, _ in survey.forms), key=lambda each: each.nb_channels)
            self._encoders[stream.index] = SoundEncoder(self._output, kind, widest)
            target = self._encoders[stream.index].stream
        if stream.language:
            target.metadata["language"] = stream.language


@dataclass
class _Survey:
    """What only decoding a whole stream shows. That takes a small part of the time that the pictures take."""

    start: float = math.inf  # seconds
    forms: dict[tuple[str, str, int], None] = field(default_factory=dict)  # in order; one stream can hold only one
    is_trimmed: bool = False  # a copy would hold sound that the source hides
    _is_hiding: bool = False

    def add(self, packet: Any) -> None:
        skipped = bytes(packet.get_sidedata("skip_samples"))[:4] if packet.has_sidedata("skip_samples") else b""
        priming = _PRIMING.get(packet.stream.codec_context.codec.canonical_name, ())
        self.is_trimmed |= int.from_bytes(skipped, "little") not in (0, *priming)
        self.is_trimmed |= self._is_hiding and not packet.is_discard  # an edit in the middle
        self._is_hiding = packet.is_discard and bool(self.forms)
        for frame in _decoded(packet):
            if not self.forms:
                self.start = frame.time or 0
            self.forms[form_of(frame)] = None


def _survey(source: VideoFile) -> dict[int, _Survey]:
    """For each stream that has any sound, by its index."""
    with source.open_container()[0] as container:
        streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
        surveys = {stream.index: _Survey() for stream in streams}
        for packet in _packets(container, streams) if streams else ():
            surveys[packet.stream_index].add(packet)
    return {index: survey for index, survey in surveys.items() if survey.forms}


def _packets(container: InputContainer, streams: list[av.AudioStream]) -> Iterator[av.Packet]:
    with suppress(av.FFmpegError):  # the video's decoder reports damage
        yield from (packet for packet in container.demux(tuple(streams)) if packet.size and packet.dts is not None)


def _decoded(packet: av.Packet) -> list[Any]:
    try:
        return packet.decode()
    except av.FFmpegError:  # players skip a bad packet too
        return []


def _on_one_clock(container: InputContainer, streams: list[av.AudioStream], origin: float) -> Iterator[av.Packet]:
    """Packets on the output's clock. Muxers refuse time that runs backwards, as it does in joined recordings."""
    ends: dict[int, int] = {}
    shifts = {stream.index: round(origin / (stream.time_base or 1)) for stream in streams}
    for packet in _packets(container, streams):
        assert packet.dts is not None
        index, length = packet.stream_index, packet.duration or 1
        if not packet.is_discard:
            if index in ends and packet.dts - shifts[index] <= ends[index] - length:
                shifts[index] = packet.dts - ends[index]
            ends[index] = packet.dts - shifts[index] + length
        packet.pts = packet.dts = packet.dts - shifts[index]
        yield packet
