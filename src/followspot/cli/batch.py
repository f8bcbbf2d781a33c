"""`followspot batch`."""

from itertools import chain, starmap
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from followspot.cli import measure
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
    scale: measure.Scale = None,
    origin: measure.Origin = None,
    zones: measure.Zones = None,
    capture_rate: measure.CaptureRate = None,
    point: measure.Point = None,
    rest_speed: measure.RestSpeed = None,
    count_unsure: measure.CountUnsure = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Do every job again, and replace its output.")] = False,
) -> None:
    """Track and measure many videos on all cores. Run it again to resume."""
    from followspot.workflows.batch import JobReport, run_batch, write_summary
    from followspot.workflows.batch_table import SUMMARY, read_jobs

    folder = output or jobs.parent / f"{jobs.stem}-tracks"
    valid, faults = read_jobs(jobs, folder, tracker, **measure.measuring_options(context))
    reports = chain(starmap(JobReport, faults), run_batch(valid, overwrite=overwrite, workers=workers, ray=ray))
    total, failed, skipped = len(valid) + len(faults), 0, 0
    finished: dict[Path, JobReport] = {}
    with progress_bar("Tracking") as progress:
        for done, report in enumerate(reports, 1):
            failed += report.error is not None
            skipped += report.was_done
            if report.error:
                say(f"{report.name}: {with_flags(report.error, context.command.params)}")
            elif report.job:
                finished[report.job.output] = report
            if progress:
                progress(done, total)
    in_order = [finished[job.output] for job in valid if job.output in finished]
    for report in in_order:
        for remark in report.findings.remarks if report.findings else ():
            say(f"{report.name}: {with_flags(remark, context.command.params)}")
    if in_order:
        write_summary(folder / SUMMARY, in_order, overwrite=overwrite)
        say(f"Wrote {folder / SUMMARY}")
    summary = f"{total - failed - skipped} tracked, {skipped} done before, {failed} failed; the CSVs are in {folder}"
    if failed:
        raise FollowspotError(summary)
    say(summary)
