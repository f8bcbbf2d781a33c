"""Each effect at 1080p, against a plain re-encode by the `ffmpeg` program with the same encoder settings."""

from pathlib import Path

from clips import Clip
from measuring import FOLLOWSPOT, compare, measure

ENCODER = ["-c:v", "libx264", "-crf", "18", "-preset", "veryfast", "-bf", "0"]
EFFECTS = [
    "boxes",
    "blur",
    "blur --shape=oval",
    "pixelate",
    "fill",
    "matte",
    "pin",
    "crop",
    "crop --size=1080x1920",
    "stabilise",
]


def rendering(folder: Path) -> None:
    tracks, output = folder / "tracks.csv", folder / "out.mp4"
    for name, is_grainy in ("grainy", True), ("clean", False):
        clip = Clip(folder, 1920, 1080, 2, is_grainy=is_grainy)
        measure(clip.track("-o", tracks, "--overwrite"), 1)
        plain = measure(["ffmpeg", "-nostdin", "-y", "-i", clip.path, *ENCODER, output], 1)
        for effect in EFFECTS if is_grainy else ("boxes", "blur", "crop"):
            command = [
                *FOLLOWSPOT,
                "render",
                clip.path,
                tracks,
                "-o",
                output,
                "--overwrite",
                "--effect",
                *effect.split(),
            ]
            compare(f"Render {effect}, {name}, against FFmpeg", measure(command, 1), plain, "at most 1.3")
