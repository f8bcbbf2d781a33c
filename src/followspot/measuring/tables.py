"""Measurements as columns with units in their headers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from followspot.measuring.clock import Clock
from followspot.measuring.motion import Motion
from followspot.measuring.totals import distances_between
from followspot.targets import STATES, State

Table = dict[str, NDArray[Any]]
Record = dict[str, Any]  # a row, by its columns' headers


def as_table(rows: Sequence[Record]) -> Table:
    """A number that a row lacks is NaN."""
    headers = dict.fromkeys(header for row in rows for header in row)
    columns = {header: [np.nan if row.get(header) is None else row[header] for row in rows] for header in headers}
    return {header: np.array(cells, object if isinstance(cells[0], str) else None) for header, cells in columns.items()}


def frame_table(motions: Sequence[Motion], paired: Sequence[Motion], clock: Clock, unit: str) -> Table:
    """In frame order. A frame that does not count has its state, and NaN for the rest."""
    parts = [_frame_columns(motion, paired, clock, unit) for motion in motions]
    order = np.argsort(np.concatenate([part["frame"] for part in parts]), kind="stable")
    return {header: np.concatenate([part[header] for part in parts])[order] for header in parts[0]}


def _frame_columns(motion: Motion, paired: Sequence[Motion], clock: Clock, unit: str) -> Table:
    track = motion.track
    counts = np.isin(track.frames, motion.frames)
    states = np.array([state.value for state in STATES], object)[track.state_codes]
    states[~counts & np.isin(states, [State.GIVEN.value, State.TRACKED.value])] = "doubtful"
    states[counts & np.isin(track.frames, track.doubtful().frames)] = "unsure"
    measured = {
        f"x ({unit})": motion.position[:, 0],
        f"y ({unit})": motion.position[:, 1],
        f"vx ({unit}/s)": motion.velocity[:, 0],
        f"vy ({unit}/s)": motion.velocity[:, 1],
        f"speed ({unit}/s)": motion.speed,
        f"ax ({unit}/s^2)": motion.acceleration[:, 0],
        f"ay ({unit}/s^2)": motion.acceleration[:, 1],
        f"acceleration ({unit}/s^2)": np.hypot(*motion.acceleration.T),
        "heading (deg)": motion.heading,
        f"distance ({unit})": np.cumsum(motion.steps),
        "at rest": motion.is_resting,
        **{f"in {name}": is_in for name, is_in in motion.is_in.items()},
        **{f"distance to {other.track.name} ({unit})": distances_between(motion, other) for other in paired},
    }
    columns = {header: np.full(len(track), np.nan) for header in measured}
    for header, values in measured.items():
        columns[header][counts] = values
    names = np.full(len(track), track.name, object)
    return {"frame": track.frames, "time (s)": clock.at(track.frames), "id": names, "state": states, **columns}


def target_rows(summary: Record, *, with_zones: bool = True) -> list[Record]:
    unit = summary["unit"]
    return [
        {
            "id": target["id"],
            f"distance ({unit})": target["distance"],
            f"mean speed ({unit}/s)": target["mean_speed"],
            f"top speed ({unit}/s)": target["top_speed"],
            "at rest (s)": target["rest_seconds"],
            f"median ax ({unit}/s^2)": target["median_acceleration"][0],
            f"median ay ({unit}/s^2)": target["median_acceleration"][1],
            "measured (s)": target["seconds"],
            "coverage": target["coverage"],
            "distance coverage": target["distance_coverage"],
            **{f"{kind} frames": count for kind, count in target["frames"].items() if kind != "counted"},
            "counted unsure frames": target["unsure_counted"],
            **{
                f"{name}: {header}": value
                for name, zone in (target["zones"].items() if with_zones else ())
                for header, value in _zone_cells(zone, unit).items()
            },
        }
        for target in summary["targets"]
    ]


def zone_rows(summary: Record) -> list[Record]:
    return [
        {"id": target["id"], "zone": name, **_zone_cells(zone, summary["unit"]), "coverage": zone["coverage"]}
        for target in summary["targets"]
        for name, zone in target["zones"].items()
    ]


def _zone_cells(zone: Record, unit: str) -> Record:
    return {
        "time (s)": zone["seconds"],
        "entries": zone["entries"],
        "first entry (s)": zone["first_entry"],
        f"distance ({unit})": zone["distance"],
    }


def pair_rows(summary: Record) -> list[Record]:
    return [
        {
            "id": pair["ids"][0],
            "other": pair["ids"][1],
            **{
                f"{kind} distance ({summary['unit']})": pair[f"{kind}_distance"]
                for kind in ("mean", "least", "greatest")
            },
            "coverage": pair["coverage"],
        }
        for pair in summary["pairs"]
    ]
