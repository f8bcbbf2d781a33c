"""Many videos from one table, tracked and measured, and resumed where an earlier run stopped."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from followspot.engine.run import TrackingRun
from followspot.errors import InputError
from followspot.fingerprints import file_digest, fingerprint
from followspot.formats import read_tracks
from followspot.formats.base import text_file
from followspot.formats.table_csv import write_table
from followspot.jobs import run_jobs
from followspot.measuring import tables
from followspot.measuring.measurements import Measurements
from followspot.measuring.settings import Settings
from followspot.outputs import replacing
from followspot.targets.doubts import describe_doubts
from followspot.video import DamagedVideoError
from followspot.workflows.batch_table import BatchJob
from followspot.workflows.saving import save_run
from followspot.workflows.tracking import Clip


class Findings(msgspec.Struct):
    """What a job's CSV shows."""

    basis: str  # the fingerprint of how it was measured
    rows: list[dict[str, Any]]  # for each target
    remarks: list[str]


class JobReport(NamedTuple):
    name: str
    error: str | None = None
    was_done: bool = False  # tracked by an earlier run
    job: BatchJob | None = None
    findings: Findings | None = None


class _Record(msgspec.Struct):
    """Of a CSV that a batch wrote."""

    version: Literal[1]
    job: str  # its fingerprint, or empty if the job failed
    output: str  # the CSV's digest
    findings: Findings | None = None


class _Work(NamedTuple):
    job: BatchJob
    is_tracked: bool
    may_replace: bool


def run_batch(
    jobs: list[BatchJob], *, overwrite: bool = False, workers: int | None = None, ray: str | None = None
) -> Iterator[JobReport]:
    """Yields a report for each job, as it is skipped, fails or finishes. New settings only measure again."""
    pending = []
    for job in jobs:
        record = _record_of(job.output)
        is_tracked = record is not None and record.job == _fingerprint(job) and not overwrite
        if is_tracked and record and record.findings and record.findings.basis == fingerprint(job.measuring):
            yield JobReport(job.name, None, True, job, record.findings)
        else:
            pending.append(_Work(job, is_tracked, overwrite or record is not None))
    # The largest go first, so that no core is left with a long one at the end.
    pending.sort(key=lambda work: -sum(file.stat().st_size for file in work.job.footage))
    for work, findings, error in run_jobs(_do, pending, workers=workers, ray=ray):
        yield JobReport(work.job.name, error, work.is_tracked and not error, work.job, findings)


def write_summary(path: Path, reports: Sequence[JobReport], *, overwrite: bool) -> None:
    """A row for each video and target of the reports that have findings."""
    rows = [
        {"video": report.name, "tracks": report.job.output.name, **row}
        for report in reports
        if report.job and report.findings
        for row in report.findings.rows
    ]
    _record_path(path).parent.mkdir(parents=True, exist_ok=True)
    with text_file(path, overwrite or _record_of(path) is not None, []) as file:
        write_table(tables.as_table(rows), file)
    _write_record(path, "")


def _do(work: _Work) -> Findings:
    job = work.job
    before, clip = _fingerprint(job), Clip(str(job.source), fps=job.fps, threads=1)
    job.measuring.check_in_frame((clip.video.width, clip.video.height), float(clip.video.pixel_aspect))
    if not work.is_tracked:
        _track(job, clip, work.may_replace)
        _write_record(job.output, before)
    _write_record(job.output, before, findings := _measure(job, clip))
    return findings


def _track(job: BatchJob, clip: Clip, overwrite: bool) -> None:
    is_new = not job.output.exists()
    clip.check_typed(job.targets)
    run = TrackingRun(clip.video, job.targets, job.frames, job.tracker, threads=1)
    _record_path(job.output).parent.mkdir(parents=True, exist_ok=True)
    try:
        save_run(run, job.output, overwrite=overwrite)
    except DamagedVideoError:
        if is_new and job.output.exists():  # the rows up to the damage, which the next run may replace
            _write_record(job.output, "")
        raise


def _measure(job: BatchJob, clip: Clip) -> Findings:
    tracks = read_tracks(job.output)
    remarks = describe_doubts(tracks)
    try:
        rows = tables.target_rows(Measurements(tracks, clip.video, job.measuring, job.frames).summary)
    except InputError as error:
        if job.measuring != Settings():
            raise
        # Such as a folder of images, which has no times. Nobody asked for more than its tracks.
        rows, remarks = [{"id": name} for name in tracks.names], [*remarks, f"Not measured: {error}"]
    return Findings(fingerprint(job.measuring), rows, remarks)


def _fingerprint(job: BatchJob) -> str:
    return fingerprint(job.footage, job.targets, job.frames, job.tracker, job.fps)


def _record_path(output: Path) -> Path:
    return output.parent / ".followspot-batch" / f"{output.name}.json"


def _write_record(output: Path, job: str, findings: Findings | None = None) -> None:
    with replacing(_record_path(output)) as partial:
        partial.write_bytes(msgspec.json.encode(_Record(1, job, file_digest(output), findings)))


def _record_of(output: Path) -> _Record | None:
    """None if no batch wrote this file, or it has been edited."""
    try:
        record = msgspec.json.decode(_record_path(output).read_bytes(), type=_Record)
        return record if record.output == file_digest(output) else None
    except (OSError, msgspec.DecodeError):
        return None
