"""`followspot bench`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from followspot.cli.score import AsJson, Dataset, EaoRange, Only, Skip, listed, open_dataset, show
from followspot.cli.shared import progress_bar, say
from followspot.errors import FollowspotError, InputError, choose

_FAILURES_SHOWN = 10


def bench(
    dataset: Dataset,
    tracker: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[:OPTION=VALUE,...]",
            help="One of ours, opencv-csrt, opencv-kcf, opencv-nano, opencv-vit, or module:Class. Repeat it to compare "
            "others with the first. [default: spot]",
        ),
    ] = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="Any of one-pass, backwards, resets and long-term. [default: one-pass, and on VOT resets too]",
        ),
    ] = None,
    only: Only = None,
    skip: Skip = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="For results and the report. [default: runs/DATASET]"),
    ] = None,
    timing: Annotated[str, typer.Option(metavar="sample|all|off", help="The frames to time.")] = "sample",
    layout: Annotated[
        str | None, typer.Option(metavar="otb|got10k|vot", help="Also save the results as this toolkit reads them.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, metavar="N", help="[default: one for each core]")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Track on this Ray cluster.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Run everything again instead of resuming.")] = False,
    eao_range: EaoRange = None,
    as_json: AsJson = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Use a folder that holds other results.")] = False,
) -> None:
    """Run trackers on a dataset, and report their accuracy and speed."""
    from followspot.evaluation import bench as benchmark
    from followspot.evaluation import results
    from followspot.evaluation.entrants import Entrant
    from followspot.evaluation.report import write_report
    from followspot.evaluation.summary import ONE_PASS, PROTOCOLS, RESETS, Findings, summarise

    every_frame = choose("timing", timing, {"sample": False, "all": True, "off": None})
    entrants = [Entrant.parse(text) for text in dict.fromkeys(tracker or ["spot"])]
    everything, sequences, lengths = open_dataset(dataset, only, skip, eao_range)
    usual = [ONE_PASS, RESETS] if all(sequence.benchmark == "vot" for sequence in everything) else [ONE_PASS]
    protocols = listed(protocol or usual)
    for name in protocols:
        choose("protocol", name, PROTOCOLS)
    if layout is not None and not set(protocols) & set(choose("layout", layout, results.LAYOUTS).folders):
        raise InputError(f"the {layout} layout holds only {' and '.join(results.LAYOUTS[layout].folders)} results")
    keys = benchmark.tracker_keys(entrants)
    findings = Findings(dataset.resolve().name, list(keys), lengths)
    folder = output or Path("runs", findings.dataset)
    plan = benchmark.Plan(
        entrants, protocols, sequences, everything, benchmark.claim(folder, overwrite), fresh, workers, ray
    )

    benchmark.measure_accuracy(plan, keys, findings, _progress)
    benchmark.save_results(folder, plan, keys, findings, layout)
    if every_frame is not None:
        benchmark.measure_speed(plan, findings, _progress, every_frame=every_frame)
    summary = summarise(findings)
    write_report(folder / "report.html", summary, findings, overwrite=True)
    show(summary, as_json)
    if not summary["scores"] and not findings.failures:
        say("No scores: these sequences have only one labelled frame.")
    say(f"Report: {folder / 'report.html'}\nResults: {folder / (layout or 'results')}")
    for failure in findings.failures[:_FAILURES_SHOWN]:
        say(f"{failure.sequence} failed for {failure.tracker} ({failure.protocol}): {failure.cause}")
    if findings.failures:
        raise FollowspotError(f"{len(findings.failures)} of the runs failed; the scores leave them out")


def _progress(outcomes: Iterator[Any], total: int, title: str) -> Iterator[Any]:
    with progress_bar(title, hidden=not total) as show_progress:
        show_progress = show_progress or (lambda *_: None)
        show_progress(0, total)
        for done, outcome in enumerate(outcomes, 1):
            yield outcome
            show_progress(done, total)
