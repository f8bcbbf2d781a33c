"""`followspot score`, and what it shares with `bench`."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from followspot.cli.shared import Overwrite, argument, option, quick_start, say
from followspot.errors import InputError

Dataset = Annotated[Path, argument("DATASET", "A benchmark's folder, or any folder of sequences.")]
Only = Annotated[
    list[str] | None, option("NAMES", "Only these sequences, patterns or sets, such as Bird*,Coke or otb2013.")
]
Skip = Annotated[list[str] | None, option("NAMES", "Leave these out.")]
EaoRange = Annotated[
    tuple[int, int] | None, option("LOW HIGH", "The lengths that EAO averages over. [default: the challenge's]")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]


def score(
    dataset: Dataset,
    results: Annotated[list[Path], argument("RESULTS...", "A folder with TARGET.txt files, for each tracker.")],
    as_json: AsJson = False,
    only: Only = None,
    skip: Skip = None,
    protocol: Annotated[
        str | None, option("NAME", "one-pass, backwards or resets. [default: as the files show]")
    ] = None,
    origin: Annotated[
        int | None, option("0|1", "What the results call the first pixel. [default: as they show]", min=0, max=1)
    ] = None,
    eao_range: EaoRange = None,
    output: Annotated[
        Path | None, option("REPORT.html", "Write a report, with JSON beside it.", "--output", "-o")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score saved results against a dataset."""
    with quick_start():
        from followspot.evaluation.results import score_saved
        from followspot.evaluation.summary import Selection

    if output is not None and output.suffix != ".html":
        raise InputError(f"a report's name ends in .html, unlike {output}")
    selection = Selection.load(dataset, listed(only), listed(skip), eao_range)
    findings, loaded = score_saved(selection, results, protocol, origin)
    if origin is None and any(sequence.origin for sequence in selection.chosen):
        for folder, each in zip(results, loaded, strict=True):
            say(f"Reading {folder} as counted from {each.origin}; --origin changes that.")
    if output is not None:
        from followspot.evaluation.report import write_report

        write_report(output, findings, overwrite=overwrite)
        say(describe_report(output))
    if as_json and len(results) == 1:
        (figures,) = findings.summary["scores"][loaded[0].protocol].values()
        print(json.dumps(figures | {"protocol": loaded[0].protocol, "origin": loaded[0].origin}))
    else:
        show(findings.summary, as_json)


def listed(option: list[str] | None) -> list[str]:
    """An option may be repeated, or hold several names with commas between them."""
    return list(dict.fromkeys(name.strip() for names in option or () for name in names.split(",")))


def describe_report(path: Path) -> str:
    return f"Report: {path}" + ("" if find_spec("matplotlib") else ' (for plots in it, run pip install ".[plots]")')


def show(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary))
        return
    from tabulate import tabulate

    from followspot.evaluation.tables import main_tables

    for title, header, rows in main_tables(summary):
        print(title, tabulate(rows, header, disable_numparse=True, stralign="right", colalign=["left"]), "", sep="\n")
