"""`followspot batch`."""

from itertools import chain, starmap
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from followspot.cli.shared import TrackerName, argument, option, progress_bar, say, with_flags
from followspot.errors import FollowspotError


def batch(
    context: Context,
    jobs: Annotated[Path, argument("JOBS.csv", "A table with the columns video, x, y, w and h.")],
    output: Annotated[
        Path | None, option("FOLDER", "Where the CSVs go. [default: JOBS-tracks]", "--output", "-o")
    ] = None,
    tracker: TrackerName = "spot",
    workers: Annotated[int | None, option("N", "Videos at a time. [default: one a core]")] = None,
    ray: Annotated[str | None, option("ADDRESS", "Run on the Ray cluster at this address.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Do every job again, and replace its output.")] = False,
) -> None:
    """Track many videos on all cores. Run it again to resume."""
    from followspot.workflows.batch import JobReport, run_batch
    from followspot.workflows.batch_table import read_jobs

    folder = output or jobs.parent / f"{jobs.stem}-tracks"
    valid, faults = read_jobs(jobs, folder, tracker)
    reports = chain(starmap(JobReport, faults), run_batch(valid, overwrite=overwrite, workers=workers, ray=ray))
    total, failed, skipped = len(valid) + len(faults), 0, 0
    with progress_bar("Tracking") as progress:
        for done, report in enumerate(reports, 1):
            failed += report.error is not None
            skipped += report.was_done
            if report.error:
                say(f"{report.name}: {with_flags(report.error, context.command.params)}")
            if progress:
                progress(done, total)
    summary = f"{total - failed - skipped} tracked, {skipped} done before, {failed} failed; the CSVs are in {folder}"
    if failed:
        raise FollowspotError(summary)
    say(summary)
