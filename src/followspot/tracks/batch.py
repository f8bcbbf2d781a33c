"""Many videos from one table, resumed where an earlier run stopped."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from followspot.errors import InputError
from followspot.jobs import run_jobs
from followspot.outputs import replacing
from followspot.tracks.formats.table import BOX_COLUMNS, box_in, name_in
from followspot.tracks.job import Job, save_csv
from followspot.tracks.sheets import Sheet, naming, open_text
from followspot.video import list_images

_COLUMNS = {
    **BOX_COLUMNS,
    "video": "file filename path clip videofile videopath",
    "box": "bbox",
    "boxes": "boxfile boxesfile",
    "absent": "",
    "start": "",
    "end": "",
    "tracker": "",
    "fps": "",
    "output": "out",
}
_RECORDS = ".followspot-batch"


@dataclass(frozen=True)
class Entry:
    """One video's lines of the table."""

    name: str  # the video, as typed
    job: Job
    output: Path
    overwrite: bool = False
    problem: str | None = None  # in its lines; it fails alone


@dataclass(frozen=True)
class Report:
    entry: Entry
    was_done: bool = False  # by an earlier run
    error: str | None = None


def read_entries(table: Path, folder: Path, tracker: str) -> list[Entry]:
    entries: dict[tuple[Path, str], Entry] = {}
    with naming(f"cannot read {table}"), open_text(table) as file:
        sheet = Sheet(file, _COLUMNS, _is_header, "the columns video, x, y, w and h (or box, or boxes)")
        for cells in sheet:
            if not cells["video"]:
                raise InputError(f"line {sheet.line} names no video")
            video, output = _located(cells["video"], table), cells.get("output", "")
            entry = entries.get((video, output)) or Entry(
                cells["video"], Job(str(video), tracker=tracker, threads=1), folder / output
            )
            try:
                entry = replace(entry, job=_with_line(entry.job, sheet, cells, table))
            except InputError as error:
                entry = replace(entry, problem=entry.problem or f"line {sheet.line}: {error}")
            entries[video, output] = entry
        if not entries:
            raise InputError("it lists no videos")
    return _with_outputs(entries, table, folder)


def _is_header(columns: set[str]) -> bool:
    return "video" in columns and bool({"x", "box", "boxes"} & columns)


def _located(text: str, table: Path) -> Path:
    """Backslashes are from Windows, unless a file really has one in its name."""
    path = table.parent / Path(text).expanduser()
    return (path if path.exists() else table.parent / PureWindowsPath(text).as_posix()).resolve()


def _with_line(job: Job, sheet: Sheet, cells: dict[str, str], table: Path) -> Job:
    """Spells the line as options of `track`."""
    prefix = f"{name}=" if (name := name_in(cells)) else ""
    box = ",".join(map(repr, box_in(sheet, cells))) if cells.get("x") or cells.get("y") else cells.get("box")
    if not (box or cells.get("boxes") or cells.get("absent")):
        raise InputError("it has no box")
    if box:
        moment = cells.get("frame") or (cells.get("time") and cells["time"].removesuffix("s") + "s") or "0"
        job = replace(job, boxes=(*job.boxes, f"{prefix}{box}@{moment}"))
    if cells.get("absent"):
        job = replace(job, absences=(*job.absences, prefix + cells["absent"]))
    settings: dict[str, Any] = {
        **{column: cells.get(column) for column in ("start", "end", "tracker")},
        "box_file": cells.get("boxes") and _located(cells["boxes"], table),
        "fps": cells.get("fps") and sheet.number("fps", cells["fps"]),
    }
    for setting, value in settings.items():
        if value not in (None, "") and setting != "tracker" and getattr(job, setting) not in (None, value):
            raise InputError(f"its {setting} differs from an earlier line's; give each line its own output")
    return replace(job, **{setting: value for setting, value in settings.items() if value not in (None, "")})


def _with_outputs(entries: dict[tuple[Path, str], Entry], table: Path, folder: Path) -> list[Entry]:
    """A CSV is named after its video. Videos of the same name get their folder and suffix in it too."""
    stems = Counter(video.stem.casefold() for video, output in entries if not output)
    named: list[Entry] = []
    taken: set[str] = set()
    for (video, output), entry in entries.items():
        is_unique = stems[video.stem.casefold()] == 1
        parts = (
            video.relative_to(table.resolve().parent).parts
            if video.is_relative_to(table.resolve().parent)
            else video.parts[1:]
        )
        path = (folder / (output or f"{video.stem if is_unique else '-'.join(parts)}.csv")).resolve()
        problem = entry.problem
        if not path.is_relative_to(folder.resolve()):
            problem = f"its output {output} is outside {folder}; choose that folder with -o"
        elif str(path).casefold() in taken:
            problem = f"another job writes {path.name} too; give it another name in an output column"
        taken.add(str(path).casefold())
        named.append(replace(entry, output=path, problem=problem))
    return named


def run_batch(
    entries: list[Entry], table: Path, *, overwrite: bool = False, workers: int | None = None, ray: str | None = None
) -> Iterator[Report]:
    """Yields a report for each entry, as it is skipped, fails or finishes."""
    inputs = {
        table.resolve(),
        *(Path(entry.job.video) for entry in entries),
        *(entry.job.box_file for entry in entries),
    }
    pending = []
    for entry in entries:
        if entry.problem or entry.output in inputs:
            yield Report(entry, error=entry.problem or f"{entry.output} is one of the inputs")
            continue
        record = _read_record(entry)
        is_ours = entry.output.is_file() and record.get("output") == _digest(entry.output)
        if is_ours and record.get("job") == _fingerprint(entry.job) and not overwrite:
            yield Report(entry, was_done=True)
        else:
            pending.append(replace(entry, overwrite=overwrite or is_ours))
    # The largest go first, so that no core is left with a long one at the end.
    pending.sort(key=lambda entry: -sum(size for size, _ in _sizes_and_dates(Path(entry.job.video))))
    for outcome in run_jobs(_work, pending, workers=workers, ray=ray):
        yield Report(outcome.job, error=outcome.error)


def _work(entry: Entry) -> None:
    fingerprint = _fingerprint(entry.job)
    run = entry.job.prepare()
    record = _record_path(entry)
    record.parent.mkdir(parents=True, exist_ok=True)
    save_csv(run.rows(), entry.output, overwrite=entry.overwrite, inputs=entry.job.inputs(run))
    with replacing(record) as partial:
        partial.write_text(json.dumps({"version": 1, "job": fingerprint, "output": _digest(entry.output)}))


def _record_path(entry: Entry) -> Path:
    return entry.output.parent / _RECORDS / f"{entry.output.name}.json"


def _read_record(entry: Entry) -> dict[str, str]:
    try:
        return dict(json.loads(_record_path(entry).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _fingerprint(job: Job) -> str:
    """Changes with what the rows depend on, but not when the whole folder is moved."""
    boxes = _digest(job.box_file) if job.box_file and job.box_file.is_file() else None
    facts = job.boxes, job.absences, boxes, job.start, job.end, job.tracker, job.fps, _sizes_and_dates(Path(job.video))
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _sizes_and_dates(video: Path) -> list[tuple[int, int]]:
    try:
        files = list_images(video) if video.is_dir() else [video]
        return [(status.st_size, int(status.st_mtime)) for status in map(Path.stat, files)]
    except (OSError, InputError):  # the job itself will say what is wrong
        return []


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
