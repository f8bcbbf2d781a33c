"""One pass of a decoder over a file's packets, and how it ends."""

from collections.abc import Iterable, Iterator

import av

from followspot.video.ordering import DisplayOrder, Shown
from followspot.video.references import is_disposable

_LAST_FEW = 4  # pictures; that of the last packet is among them


class BrokenOffError(Exception):
    """The file ends early, or has a packet that cannot be decoded."""


def decode(
    stream: av.VideoStream,
    packets: Iterable[av.Packet],
    order: DisplayOrder,
    is_cut_short: bool,
    skip_before: int | None = None,
) -> Iterator[Shown]:
    """Frames before `skip_before`, which is for H.264, are decoded only if others depend on them.

    Where the container does not show a cut, a last packet or picture that is incomplete does.
    """
    has_started = ends_short = False
    sound_pictures = _LAST_FEW  # since the last one that the decoder dropped or had to patch up

    def noting(frames: Iterator[Shown]) -> Iterator[Shown]:
        nonlocal sound_pictures
        for shown in frames:
            is_dropped = shown.is_repeat and (skip_before is None or (shown.stamp or 0) >= skip_before)
            sound_pictures = 0 if is_dropped or shown.picture.is_corrupt else sound_pictures + 1
            yield shown

    try:
        for packet in packets:
            ends_short = packet.is_corrupt
            order.expect(packet)
            is_early = skip_before is not None and packet.pts is not None and packet.pts < skip_before
            # The decoder can skip these itself, but each would take a thread's turn and leave a core idle.
            if is_early and is_disposable(packet, stream.codec_context.extradata):
                continue
            try:
                pictures = stream.decode(packet)
            except av.FFmpegError:
                if has_started:
                    raise
                continue  # a cut may begin with frames whose key frame is gone
            has_started = has_started or bool(pictures)
            yield from noting(order.place(pictures))
        yield from noting(order.place(stream.decode(None)))
        yield from noting(order.finish())
    except av.FFmpegError:
        raise BrokenOffError("is cut short" if is_cut_short or ends_short else "is damaged") from None
    if is_cut_short or ends_short:
        raise BrokenOffError("is cut short")
    if sound_pictures < _LAST_FEW:
        raise BrokenOffError("is cut short, or damaged at its end")
