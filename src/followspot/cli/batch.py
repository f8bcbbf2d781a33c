"""`followspot batch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from followspot.cli.shared import TrackerName, progress_bar, say
from followspot.errors import FollowspotError


def batch(
    jobs: Annotated[Path, Argument(metavar="JOBS.csv", help="A table with the columns video, x, y, w and h.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FOLDER", help="Where the CSVs go. [default: JOBS-tracks]")
    ] = None,
    tracker: TrackerName = "spot",
    workers: Annotated[int | None, Option(metavar="N", help="Videos at a time. [default: one a core]")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Ray cluster at this address.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Do every job again, and replace its output.")] = False,
) -> None:
    """Track many videos on all cores. Run it again to resume."""
    from followspot.tracks.batch import read_entries, run_batch

    folder = output or jobs.parent / f"{jobs.stem}-tracks"
    entries = read_entries(jobs, folder, tracker)
    failed = skipped = 0
    with progress_bar("Tracking") as progress:
        for done, report in enumerate(run_batch(entries, jobs, overwrite=overwrite, workers=workers, ray=ray), 1):
            failed += report.error is not None
            skipped += report.was_done
            if report.error:
                say(f"{report.entry.name}: {report.error}")
            if progress:
                progress(done, len(entries))
    summary = (
        f"{len(entries) - failed - skipped} tracked, {skipped} done before, {failed} failed; the CSVs are in {folder}"
    )
    if failed:
        raise FollowspotError(summary)
    say(summary)
