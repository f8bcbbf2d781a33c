"""`followspot score`, and what it shares with `bench`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from followspot.cli.shared import Overwrite, say
from followspot.errors import InputError, choose

if TYPE_CHECKING:
    from followspot.datasets import Sequence

Dataset = Annotated[Path, typer.Argument(metavar="DATASET", help="A benchmark's folder, or any folder of sequences.")]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="NAMES", help="Only these sequences, patterns or sets, such as Bird*,Coke or otb2013."),
]
Skip = Annotated[list[str] | None, typer.Option(metavar="NAMES", help="Leave these out.")]
EaoRange = Annotated[
    tuple[int, int] | None,
    typer.Option(metavar="LOW HIGH", help="The lengths that EAO averages over. [default: the challenge's]"),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]


def score(
    dataset: Dataset,
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULTS...", help="A folder with TARGET.txt files, for each tracker.")
    ],
    as_json: AsJson = False,
    only: Only = None,
    skip: Skip = None,
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME", help="one-pass, backwards or resets. [default: as the files show]")
    ] = None,
    origin: Annotated[
        int | None,
        typer.Option(
            min=0, max=1, metavar="0|1", help="What the results call the first pixel. [default: as they show]"
        ),
    ] = None,
    eao_range: EaoRange = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="REPORT.html", help="Write a report, with JSON beside it.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score saved results against a dataset."""
    from followspot.evaluation import results as saved
    from followspot.evaluation.summary import LONG_TERM, PROTOCOLS, Findings, summarise

    if protocol is not None:
        choose("protocol", protocol, {name: name for name in PROTOCOLS if name != LONG_TERM})
    if output is not None and output.suffix != ".html":
        raise InputError(f"a report's name ends in .html, unlike {output}")
    _, sequences, lengths = open_dataset(dataset, only, skip, eao_range)
    if unlabelled := [sequence.name for sequence in sequences if sequence.visible.sum() < 2]:
        raise InputError(f"{unlabelled[0]} in {dataset} has only one labelled frame, so it cannot be scored here")
    names = [folder.absolute().name for folder in results]
    labels = names if len(set(names)) == len(names) else list(map(str, results))
    findings = Findings(dataset.absolute().name, labels, lengths)
    for label, folder in zip(labels, results, strict=True):
        loaded = saved.load(folder, sequences, protocol, origin)
        findings.trials.setdefault(loaded.protocol, {})[label] = loaded.trials
        if origin is None and any(sequence.origin for sequence in sequences):
            say(f"Reading {folder} as counted from {loaded.origin}; --origin changes that.")
    summary = summarise(findings)
    if output is not None:
        from followspot.evaluation.report import write_report

        write_report(output, summary, findings, overwrite=overwrite)
    if as_json and len(results) == 1:
        print(
            json.dumps(
                summary["scores"][loaded.protocol][label] | {"protocol": loaded.protocol, "origin": loaded.origin}
            )
        )
    else:
        show(summary, as_json)


def listed(option: list[str] | None) -> list[str]:
    """An option may be repeated, or hold several names with commas between them."""
    return list(dict.fromkeys(name.strip() for names in option or () for name in names.split(",")))


def open_dataset(
    path: Path, only: list[str] | None, skip: list[str] | None, eao_range: tuple[int, int] | None
) -> tuple[list["Sequence"], list["Sequence"], tuple[int, int]]:
    """All its sequences, the chosen ones, and its range for EAO."""
    from followspot.datasets import load_sequences, select
    from followspot.evaluation.scores import usual_eao_range

    if eao_range and not 1 <= eao_range[0] <= eao_range[1]:
        raise InputError(f"--eao-range takes a length and a longer one, not {eao_range[0]} {eao_range[1]}")
    everything = load_sequences(path)
    skipped = set(select(everything, listed(skip)))
    chosen = [each for each in (select(everything, listed(only)) if only else everything) if each not in skipped]
    if not chosen:
        raise InputError("--skip leaves no sequences")
    return everything, chosen, eao_range or usual_eao_range(everything)


def show(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary))
        return
    from followspot.evaluation.tables import main_tables

    for title, header, rows in main_tables(summary):
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        print(title)
        for name, *cells in (header, *rows):
            print("", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
        print()
