"""The kinds of video file that can be written."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Container:
    format: str
    video: str = "libx264"
    deep_video: str = "libx265"  # few players take 10-bit H.264
    audio: str = "aac"
    wide_audio: str = "libopus"  # for more channels than `audio` takes
    copied_audio: tuple[str, ...] = ("aac", "mp3", "ac3", "eac3", "alac", "flac", "opus")
    options: dict[str, str] = field(default_factory=dict)


_FAST_START = {"movflags": "+faststart"}
_PCM = ("pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be")
CONTAINERS = {
    ".mp4": Container("mp4", options=_FAST_START),
    ".mov": Container(
        "mov", wide_audio="pcm_s24le", copied_audio=("aac", "mp3", "ac3", "eac3", "alac", *_PCM), options=_FAST_START
    ),
    ".mkv": Container("matroska", copied_audio=(*Container.copied_audio, "vorbis", *_PCM)),
    # PyAV's VP9 has only 8 bits.
    ".webm": Container("webm", "libvpx-vp9", "libsvtav1", "libopus", copied_audio=("opus", "vorbis")),
}
