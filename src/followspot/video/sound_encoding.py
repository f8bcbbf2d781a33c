"""Encoding sound again, with all its channels and in step, whatever changes as it goes."""

import io
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from numpy.typing import NDArray

from followspot.errors import FollowspotError
from followspot.video.containers import Container

_RATE = 48000
_BITS_A_CHANNEL = 96000
_SLACK = _RATE // 30  # samples by which timestamps may stray before sound is left out or silence put in
_LONGEST_SILENCE = 600 * _RATE  # a longer gap is a jump of the clock, and is left as one
# Encoders take channels only in these orders.
_USUAL_LAYOUTS = ("stereo", "3.0", "4.0", "quad", "5.0", "5.0(side)", "5.1", "5.1(side)", "6.1", "7.1")
_PLAYED_AS = {"5.0(side)": "5.0", "5.1(side)": "5.1", "2.1": "3.0", "downmix": "stereo"}
# For channels whose names the encoder does not know. As LFE, a channel would keep only its bass.
_PLAIN_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "hexagonal", 7: "7.0", 8: "octagonal"}


def can_hold(kind: Container, add_stream: Callable[[OutputContainer], object]) -> bool:
    """What a muxer or an encoder refuses is known only once it is tried."""
    try:
        with av.open(io.BytesIO(), "w", kind.format) as trial:
            add_stream(trial)
            trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True


def form_of(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


class SoundEncoder:
    def __init__(self, output: OutputContainer, kind: Container, layout: av.AudioLayout) -> None:
        """`layout` is the widest that the source has."""
        usual = (each for each in map(av.AudioLayout, _USUAL_LAYOUTS) if _names_in(each) == _names_in(layout))
        layout, count = next(usual, layout), layout.nb_channels
        unnamed = f"{count} channels"
        plain = _PLAIN_LAYOUTS.get(count, unnamed)
        names = [plain if layout.name == unnamed else _PLAYED_AS.get(layout.name, layout.name), plain, unnamed]
        ways = [*(_adder(kind.audio, name) for name in names), _adder(kind.wide_audio, unnamed, is_wide=True)]
        if (add := next((way for way in ways if can_hold(kind, way)), None)) is None:
            raise FollowspotError(f"this kind of file can't hold sound with {count} channels; write a .mov")
        self.stream, self._layout = add(output), layout
        self._form: tuple[str, str, int] | None = None
        self._resampler: av.AudioResampler | None = None
        self._next: int | None = None  # in samples

    def encode(self, frame: av.AudioFrame, time: float | None) -> Iterator[av.Packet]:
        if form_of(frame) != self._form:
            yield from self._resampled(None)
            self._form, self._resampler = form_of(frame), av.AudioResampler("flt", self._layout, _RATE)
        due = self._next or 0 if time is None else round(time * _RATE)
        if self._next is None or due - self._next > _LONGEST_SILENCE:
            self._next = due
        while (gap := due - self._next) > _SLACK:
            yield from self._encoded(np.zeros((1, min(gap, _RATE + _SLACK) * self._layout.nb_channels), np.float32))
        if gap >= -_SLACK - frame.samples * _RATE // frame.sample_rate:
            frame.pts = None
            yield from self._resampled(frame)

    def finish(self) -> Iterator[av.Packet]:
        yield from self._resampled(None)
        yield from self.stream.encode()

    def _resampled(self, frame: av.AudioFrame | None) -> Iterator[av.Packet]:
        for part in self._resampler.resample(frame) if self._resampler else ():
            yield from self._encoded(part.to_ndarray())

    def _encoded(self, samples: NDArray[Any]) -> list[av.Packet]:
        """The channels only take the encoder's names. Converting would mix some into others."""
        assert self._next is not None
        frame = av.AudioFrame.from_ndarray(samples, "flt", self.stream.codec_context.layout)
        frame.sample_rate, frame.time_base, frame.pts = _RATE, Fraction(1, _RATE), self._next
        self._next += frame.samples
        return self.stream.encode(frame)


def _names_in(layout: av.AudioLayout) -> list[str]:
    return sorted(channel.name for channel in layout.channels)


def _adder(codec: str, layout: str, *, is_wide: bool = False) -> Callable[[OutputContainer], Any]:
    def add(output: OutputContainer) -> Any:
        # Left to itself, FFmpeg mixes up Opus's channels in 5.0 and 6.1.
        family = "255" if is_wide or layout == "7 channels" else "1" if layout in ("5.0", "6.1") else "-1"
        options = {"mapping_family": family} if codec == "libopus" else {}
        stream: Any = output.add_stream(codec, _RATE, options, layout=layout)
        stream.codec_context.bit_rate = _BITS_A_CHANNEL * stream.codec_context.channels
        return stream

    return add
