"""After Effects' keyframe text, which is pasted on a layer."""

from typing import TextIO

from followspot.errors import InputError
from followspot.formats.base import Export, Format, text_file
from followspot.formats.keyframes import keys_of, scales_of


def _write(export: Export, file: TextIO) -> None:
    """Position is the box's centre, and scale its size in percent of the first box."""
    video, rate, keys = export.video, export.rate, keys_of(export)
    assert video
    if rate is None:
        raise InputError("After Effects needs a frame rate; give one with `rate`")
    aspect = f"{float(video.pixel_aspect):.6g}"
    lines = [
        "Adobe After Effects 6.0 Keyframe Data",
        "",
        f"\tUnits Per Second\t{rate:.3f}",
        f"\tSource Width\t{video.width}",
        f"\tSource Height\t{video.height}",
        f"\tSource Pixel Aspect Ratio\t{aspect}",
        f"\tComp Pixel Aspect Ratio\t{aspect}",
        "",
        "Position",
        "\tFrame\tX pixels\tY pixels\tZ pixels",
        *(f"\t{frame}\t{x:.3f}\t{y:.3f}\t0" for frame, (x, y) in zip(keys.frames, keys.centres, strict=True)),
        "",
    ]
    if export.scale != "none":
        percents = zip(keys.frames, 100 * scales_of(keys, export.scale), strict=True)
        lines += ["Scale", "\tFrame\tX percent\tY percent\tZ percent"]
        lines += [*(f"\t{frame}\t{x:.3f}\t{y:.3f}\t100" for frame, (x, y) in percents), ""]
    file.writelines(line + "\r\n" for line in [*lines, "End of Keyframe Data"])


FORMAT = Format(".txt", text_file, _write, needs_video=True, holds_one=True, options=("thin", "rate", "scale"))
