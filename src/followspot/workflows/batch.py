"""Many videos from one table, resumed where an earlier run stopped."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from followspot.engine.run import TrackingRun
from followspot.fingerprints import file_digest, fingerprint
from followspot.jobs import run_jobs
from followspot.outputs import replacing
from followspot.video import DamagedVideoError
from followspot.workflows.batch_table import BatchJob
from followspot.workflows.saving import save_run
from followspot.workflows.tracking import Clip


class JobReport(NamedTuple):
    name: str
    error: str | None = None
    was_done: bool = False  # by an earlier run


class _Record(msgspec.Struct):
    """Of a CSV that a batch wrote."""

    version: Literal[1]
    job: str  # its fingerprint, or empty if the job failed
    output: str  # the CSV's digest


def run_batch(
    jobs: list[BatchJob], *, overwrite: bool = False, workers: int | None = None, ray: str | None = None
) -> Iterator[JobReport]:
    """Yields a report for each job, as it is skipped, fails or finishes."""
    pending = []
    for job in jobs:
        made_by = _made_by(job.output)
        if made_by == _fingerprint(job) and not overwrite:
            yield JobReport(job.name, was_done=True)
        else:
            pending.append((job, overwrite or made_by is not None))
    # The largest go first, so that no core is left with a long one at the end.
    pending.sort(key=lambda each: -sum(file.stat().st_size for file in each[0].footage))
    for outcome in run_jobs(_track, pending, workers=workers, ray=ray):
        yield JobReport(outcome.job[0].name, outcome.error)


def _track(work: tuple[BatchJob, bool]) -> None:
    job, overwrite = work
    before, is_new = _fingerprint(job), not job.output.exists()
    clip = Clip(str(job.source), fps=job.fps, threads=1)
    clip.check_typed(job.targets)
    run = TrackingRun(clip.video, job.targets, job.frames, job.tracker, threads=1)
    _record_path(job.output).parent.mkdir(parents=True, exist_ok=True)
    try:
        save_run(run, job.output, overwrite=overwrite)
    except DamagedVideoError:
        if is_new and job.output.exists():  # the rows up to the damage, which the next run may replace
            _write_record(job.output, "")
        raise
    _write_record(job.output, before)


def _fingerprint(job: BatchJob) -> str:
    return fingerprint(job.footage, job.targets, job.frames, job.tracker, job.fps)


def _record_path(output: Path) -> Path:
    return output.parent / ".followspot-batch" / f"{output.name}.json"


def _write_record(output: Path, job: str) -> None:
    with replacing(_record_path(output)) as partial:
        partial.write_bytes(msgspec.json.encode(_Record(1, job, file_digest(output))))


def _made_by(output: Path) -> str | None:
    """The fingerprint of the job that wrote this file, or None if none did or it has been edited."""
    try:
        record = msgspec.json.decode(_record_path(output).read_bytes(), type=_Record)
        return record.job if record.output == file_digest(output) else None
    except (OSError, msgspec.DecodeError):
        return None
