"""A summary as tables, for the terminal and the page alike."""

from typing import NamedTuple

from followspot.evaluation.scores import Scores
from followspot.evaluation.summary import BACKWARDS, BOTH_WAYS, LONG_TERM, ONE_PASS, PROTOCOLS, RESETS, Summary

TITLES = {
    ONE_PASS: "One pass",
    BACKWARDS: "Backwards",
    BOTH_WAYS: "Both ways",
    RESETS: "With resets",
    LONG_TERM: "Long-term test",
}
# Each figure's heading and format, in the order shown.
FIGURES = {
    "sequences": ("Targets", "d"),
    "auc": ("AUC", ".3f"),
    "precision": ("Precision", ".3f"),
    "normalised_precision": ("Norm. precision", ".3f"),
    "ao": ("AO", ".3f"),
    "sr50": ("SR 0.5", ".3f"),
    "sr75": ("SR 0.75", ".3f"),
    "eao": ("EAO", ".3f"),
    "accuracy": ("Accuracy", ".3f"),
    "robustness": ("Robustness", ".3f"),
    "failures": ("Failures", ".4g"),
    "flagged": ("Absence flagged", ".1%"),
    "found": ("Returns found", ".1%"),
    "f_score": ("F-score", ".3f"),
    "false_lost": ("Wrongly lost", ".1%"),
    "sure_and_wrong": ("Sure, wrong", ".1%"),
    "needless_doubt": ("Needless doubt", ".1%"),
    "fps": ("Frames/s", ".1f"),
    "ms": ("ms/frame", ".2f"),
    "times_csrt": ("Times CSRT", ".2f"),
    "frames": ("Frames timed", "d"),
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def _cell(figures: Scores, key: str) -> str:
    return "-" if figures.get(key) is None else format(figures[key], FIGURES[key][1])


def by_tracker(title: str, scores: dict[str, Scores]) -> Table:
    keys = [key for key in FIGURES if any(each.get(key) is not None for each in scores.values())]
    rows = [[tracker, *(_cell(each, key) for key in keys)] for tracker, each in scores.items()]
    return Table(title, ["Tracker", *(FIGURES[key][0] for key in keys)], rows)


def breakdown(title: str, scores: dict[str, Scores], part: str, keys: tuple[str, ...]) -> Table:
    """A row for each set, attribute, tag, event or sequence."""
    names = dict.fromkeys(name for each in scores.values() for name in each.get(part, ()))
    columns = [(tracker, key) for key in keys for tracker in scores]
    header = [tracker if len(keys) == 1 else f"{FIGURES[key][0]}\n{tracker}" for tracker, key in columns]
    rows = [[name, *(_cell(scores[tracker][part].get(name, {}), key) for tracker, key in columns)] for name in names]
    return Table(title, [part.removeprefix("by_").capitalize(), *header], rows)


def _turned(table: Table, corner: str) -> Table:
    header, *rows = map(list, zip([corner, *table.header[1:]], *table.rows, strict=True))
    return Table(table.title, header, rows)


def protocol_tables(protocol: str, scores: dict[str, Scores]) -> list[Table]:
    title = TITLES[protocol]
    parts = {
        "by_set": [("AUC by set", "auc")],
        "by_event": [("absence flagged, by event", "flagged"), ("returns found, by event", "found")],
        "by_tag": [("EAO by tag", "eao"), ("accuracy by tag", "accuracy"), ("failures by tag", "failures")],
    }
    details = [breakdown(f"{title}: {name}", scores, part, (key,)) for part in parts for name, key in parts[part]]
    return [by_tracker(title, scores), *(_turned(each, "Tracker") for each in details if 1 < len(each.rows) <= 12)]


def sequence_table(protocol: str, scores: dict[str, Scores]) -> Table:
    keys = PROTOCOLS.get(protocol, PROTOCOLS[ONE_PASS])
    title = f"{FIGURES[keys[0]][0]} by sequence" if len(keys) == 1 else "By sequence"
    return breakdown(title, scores, "by_sequence", keys)


def failure_table(summary: Summary) -> Table:
    return Table("", ["Protocol", "Tracker", "Sequence", "Cause"], [[*each.values()] for each in summary["failures"]])


def comparison_tables(summary: Summary) -> list[Table]:
    rows = [
        [
            row["tracker"] + " minus " + row["baseline"],
            f"{TITLES[row['protocol']]}: {FIGURES[row['figure']][0]}",
            f"{row['difference']:+.3f}",
            f"{row['low']:+.3f} to {row['high']:+.3f}",
            "no" if row["low"] <= 0 <= row["high"] else "yes",
        ]
        for row in summary["differences"]
    ]
    differences = Table("Paired differences", ["Trackers", "Figure", "Mean", "95% interval", "Beyond noise"], rows)
    return [table for table in (differences, by_tracker("Speed of update", summary["speed"])) if table.rows]


def main_tables(summary: Summary) -> list[Table]:
    scored = [table for protocol, scores in summary["scores"].items() for table in protocol_tables(protocol, scores)]
    return scored + comparison_tables(summary)
