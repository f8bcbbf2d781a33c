"""Writing a run's rows as they come, and what is kept of them when it is cut short."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from followspot.engine.run import TrackingRun
from followspot.errors import choose
from followspot.formats import FORMATS
from followspot.formats.base import standard_output, text_file
from followspot.formats.exporting import export
from followspot.outputs import put_in_place
from followspot.targets import Row
from followspot.video import DamagedVideoError, Progress
from followspot.workflows.recording import Recording


@dataclass
class RunSummary:
    frames: int = 0
    doubtful: dict[str, list[range]] = field(default_factory=dict)  # by target
    files: list[Path] = field(default_factory=list)  # if not just the output: some formats have one for each target

    def counting(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Passes on rows in frame order. A doubtful stretch runs on across frames that were dropped."""
        frame = before = -1
        for row in rows:
            if row.frame != frame:
                self.frames, before, frame = self.frames + 1, frame, row.frame
            if row.is_doubtful:
                spans = self.doubtful.setdefault(row.id, [])
                first = spans.pop().start if spans and spans[-1][-1] == before else frame
                spans.append(range(first, frame + 1))
            yield row


def save_run(
    run: TrackingRun,
    output: Path | None,
    format: str = "csv",
    *,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
    progress: Progress | None = None,
) -> RunSummary:
    """Tracks into `output`, or to standard output if that is None. A run that is cut short leaves a partial file.

    Those rows become `output` where no more can ever come: on Ctrl-C for a live source, which is how its run ends, and
    for a damaged video unless that would replace an older file. Any other Ctrl-C gets a note that says where they are.
    """
    summary, inputs = RunSummary(), [*inputs, *run.video.files]
    rows = summary.counting(run.rows(progress))
    if (write_rows := choose("format", format, FORMATS).write_rows) is None:
        if not run.video.rewinds:
            recording = Recording(run.video, rows)
            written = export(recording.rows(), output, format, video=recording, overwrite=overwrite, inputs=inputs)
            summary.files = written.files
            if recording.damage:
                raise _kept(recording.damage, summary, output)
            return summary
        try:
            summary.files = export(rows, output, format, video=run.video, overwrite=overwrite, inputs=inputs).files
        except DamagedVideoError as error:
            raise DamagedVideoError(f"{error}; to keep the rows up to there, stop there or write a CSV") from None
        return summary
    partial = None
    try:
        with text_file(output, overwrite, inputs, keep_partial=True) if output else standard_output() as file:
            partial = Path(file.name) if output else None
            write_rows(rows, file)
    except DamagedVideoError as error:
        if output is None or partial is None:
            raise
        kept = output if put_in_place(partial, output, overwrite=False) else partial
        raise _kept(error, summary, kept) from None
    except KeyboardInterrupt as stop:
        is_over = summary.frames and not run.video.rewinds
        if is_over and (not output or not partial or put_in_place(partial, output, overwrite=overwrite)):
            return summary
        if partial and summary.frames:
            stop.add_note(f"Stopped; the rows for {summary.frames} frames are in {partial}")
        raise
    return summary


def _kept(error: DamagedVideoError, summary: RunSummary, file: Path | None) -> DamagedVideoError:
    return DamagedVideoError(f"{error}; the rows for {summary.frames} frames are in {file}") if file else error
