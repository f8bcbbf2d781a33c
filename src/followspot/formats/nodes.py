"""A Transform node for a compositor: Fusion, which is part of DaVinci Resolve, or Nuke. In both, y runs upwards."""

import re
import unicodedata
from collections.abc import Iterator
from typing import TextIO

from followspot.formats.base import Export, Format, text_file
from followspot.formats.keyframes import keys_of, scales_of
from followspot.targets.curves import Values


def _node_name(target: str) -> str:
    """Both programs read the file as code, and take only such names."""
    plain = unicodedata.normalize("NFKD", target).encode("ascii", "ignore").decode()
    return "_".join(["Track", *re.findall(r"[A-Za-z0-9]+", plain)])


def _write_fusion(export: Export, file: TextIO) -> None:
    """It puts the middle of its input on the box's centre. Places are shares of the frame."""
    video, keys = export.video, keys_of(export, holding=True)
    assert video
    name, (across, down) = _node_name(keys.name), scales_of(keys, export.scale).T
    sizes = {"none": {}, "one": {"Size": across}, "both": {"XSize": across, "YSize": down}}[export.scale]
    curves = {"X": keys.centres[:, 0] / video.width, "Y": 1 - keys.centres[:, 1] / video.height}

    def link(parameter: str) -> str:
        return f'\t\t\t\t{parameter} = Input {{ SourceOp = "{name}{parameter}", Source = "Value", }},'

    lines = [
        "{",
        "\tTools = ordered() {",
        f"\t\t{name} = Transform {{",
        "\t\t\tNameSet = true,",
        "\t\t\tInputs = {",
        *(["\t\t\t\tUseSizeAndAspect = Input { Value = 0, },"] if export.scale == "both" else []),
        *map(link, ["Center", *sizes]),
        "\t\t\t},",
        "\t\t\tViewInfo = OperatorInfo { Pos = { 0, 0 } },",
        "\t\t},",
        f"\t\t{name}Center = XYPath {{",
        "\t\t\tShowKeyPoints = false,",
        "\t\t\tInputs = {",
        *map(link, curves),
        "\t\t\t},",
        "\t\t},",
    ]
    for parameter, values in (curves | sizes).items():
        lines += [f"\t\t{name}{parameter} = BezierSpline {{", "\t\t\tKeyFrames = {"]
        lines += [*_straight_keys(keys.frames.tolist(), values.tolist()), "\t\t\t},", "\t\t},"]
    file.writelines(line + "\n" for line in [*lines, "\t},", f'\tActiveTool = "{name}"', "}"])


def _straight_keys(frames: list[int], values: list[float]) -> Iterator[str]:
    """Each handle lies a third of the way to the neighbouring key."""
    for place, (frame, value) in enumerate(zip(frames, values, strict=True)):
        handles = "".join(
            f"{side} = {{ {(2 * frame + frames[other]) / 3:.4f}, {(2 * value + values[other]) / 3:.7f} }}, "
            for side, other in (("LH", place - 1), ("RH", place + 1))
            if 0 <= other < len(frames)
        )
        yield f"\t\t\t\t[{frame}] = {{ {value:.7f}, {handles}Flags = {{ Linear = true }} }},"


def _write_nuke(export: Export, file: TextIO) -> None:
    """A match-move: what is lined up with the first box follows it. Nuke counts a clip's frames from 1."""
    video, keys = export.video, keys_of(export, holding=True)
    assert video
    centres = keys.centres * (1, -1) + (0, video.height)

    def curves(columns: Values) -> str:
        spelt = (" ".join(map("x{} {:.4f}".format, keys.frames + 1, column)) for column in columns.T)
        return "{" + " ".join(f"{{curve L {text}}}" for text in spelt) + "}"

    scales = scales_of(keys, export.scale)[:, : 2 if export.scale == "both" else 1]
    lines = [
        "set cut_paste_input [stack 0]",
        "push $cut_paste_input",
        "Transform {",
        f" translate {curves(centres - centres[0])}",
        *([] if export.scale == "none" else [f" scale {curves(scales)}"]),
        f" center {{{centres[0, 0]:.4f} {centres[0, 1]:.4f}}}",
        f" name {_node_name(keys.name)}",
        "}",
    ]
    file.writelines(line + "\n" for line in lines)


_OPTIONS = ("thin", "rate", "scale")
FUSION = Format(".setting", text_file, _write_fusion, needs_video=True, holds_one=True, options=_OPTIONS)
NUKE = Format(".nk", text_file, _write_nuke, needs_video=True, holds_one=True, options=_OPTIONS)
