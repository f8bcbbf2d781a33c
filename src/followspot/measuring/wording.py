"""A summary for people to read, in the terminal, the report and the page alike."""

import math
from typing import Any

from followspot.measuring import tables
from followspot.measuring.measurements import MOST_PAIRED
from followspot.measuring.tables import Record
from followspot.targets import describe_spans


def readable(value: Any) -> str:
    """Four digits or so, without an exponent."""
    if not isinstance(value, float):
        return "-" if value is None else str(value)
    decimals = min(max(3 - math.floor(math.log10(abs(value))), 0), 9) if abs(value) > 5e-10 else 0
    return f"{round(value, decimals) + 0.0:.{decimals}f}"


def percent(share: float) -> str:
    """Only the whole is 100%."""
    return f"{math.floor(share * 1000 + 1e-6) / 10:g}%"


def with_symbols(header: str) -> str:
    return header.replace("(um", "(µm").replace("^2)", "²)")


def readable_tables(summary: Record) -> dict[str, list[dict[str, str]]]:
    """By title. Counts of frames are left to `remarks`."""
    parts = {
        "Targets": tables.target_rows(summary, with_zones=False),
        "Zones": tables.zone_rows(summary),
        "Pairs": tables.pair_rows(summary),
    }
    return {
        title: [
            {
                with_symbols(header): percent(value) if header == "coverage" else readable(value)
                for header, value in row.items()
                if not header.endswith((" frames", " coverage")) and header != "measured (s)"
            }
            for row in rows
        ]
        for title, rows in parts.items()
        if rows
    }


def _frames(frames: list[int]) -> str:
    return f"frame{'s' * (len(frames) > 1)} {describe_spans([range(frame, frame + 1) for frame in frames], 8)}"


def remarks(summary: Record) -> list[str]:
    """All that the totals leave out."""
    lines = []
    for target in summary["targets"]:
        if missing := [f"{count} {kind}" for kind, count in target["frames"].items() if count and kind != "counted"]:
            lines.append(
                f"Target {target['id']!r} is measured over {percent(target['coverage'])} of the time, and its distance "
                f"over {percent(target['distance_coverage'])}. Frames left out: {', '.join(missing)}."
            )
        if unsure := target["unsure_counted"]:
            why = "as asked" if summary["settings"].get("count_unsure") else "which the sure ones around bear out"
            lines.append(f"The totals of {target['id']!r} count {unsure} unsure frame{'s' * (unsure > 1)}, {why}.")
        if leaps := target["leaps"]:
            lines.append(f"The box of {target['id']!r} leaps on {_frames(leaps)}, which is not counted as distance.")
    if cuts := summary["cuts"]:
        lines.append(f"A new shot begins on {_frames(cuts)}. Nothing is counted across a cut.")
    if len(summary["targets"]) > MOST_PAIRED:
        lines.append(f"Pairs are measured only among {MOST_PAIRED} targets or fewer.")
    return lines
