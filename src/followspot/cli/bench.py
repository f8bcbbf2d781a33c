"""`followspot bench`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from followspot.cli.score import AsJson, Dataset, EaoRange, Only, Skip, describe_report, listed, show
from followspot.cli.shared import option, progress_bar, say
from followspot.errors import FollowspotError

_FAILURES_SHOWN = 10


def bench(
    dataset: Dataset,
    tracker: Annotated[
        list[str] | None,
        option(
            "NAME[:OPTION=VALUE,...]",
            "One of ours, opencv-csrt, opencv-kcf, opencv-nano, opencv-vit, or module:Class. Repeat it to compare "
            "others with the first. [default: spot]",
        ),
    ] = None,
    protocol: Annotated[
        list[str] | None,
        option("NAMES", "Any of one-pass, backwards, resets and long-term. [default: one-pass, and on VOT resets too]"),
    ] = None,
    only: Only = None,
    skip: Skip = None,
    output: Annotated[
        Path | None, option("FOLDER", "For results and the report. [default: runs/DATASET]", "--output", "-o")
    ] = None,
    timing: Annotated[str, option("sample|all|off", "The frames to time.")] = "sample",
    layout: Annotated[str | None, option("otb|got10k|vot", "Also save the results as this toolkit reads them.")] = None,
    workers: Annotated[int | None, option("N", "[default: one for each core]", min=1)] = None,
    ray: Annotated[str | None, option("ADDRESS", "Track on this Ray cluster.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Run everything again instead of resuming.")] = False,
    eao_range: EaoRange = None,
    as_json: AsJson = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Use a folder that holds other results.")] = False,
) -> None:
    """Run trackers on a dataset, and report their accuracy and speed."""
    from followspot.evaluation.adapters import TrackerSpec
    from followspot.evaluation.bench import Benchmark
    from followspot.evaluation.summary import Selection

    specs = [TrackerSpec.parse(text) for text in dict.fromkeys(tracker or ["spot"])]
    selection = Selection.load(dataset, listed(only), listed(skip), eao_range)
    folder = output or Path("runs", selection.name)
    findings = Benchmark(
        selection, specs, folder, listed(protocol), timing, layout, workers, ray, fresh, overwrite, progress_bar
    ).run()
    show(findings.summary, as_json)
    if not findings.summary["scores"] and not findings.failures:
        say("No scores: these sequences have only one labelled frame.")
    if findings.reused:
        say(f"{findings.reused} of the runs are from before, as their inputs are the same; --fresh runs them again.")
    say(describe_report(folder / "report.html"), f"Results: {folder / (layout or 'results')}")
    for failure in findings.failures[:_FAILURES_SHOWN]:
        say("{sequence} failed for {tracker} ({protocol}): {cause}".format_map(failure))
    if findings.failures:
        raise FollowspotError(f"{len(findings.failures)} of the runs failed; the scores leave them out")
