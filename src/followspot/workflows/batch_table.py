"""Reading a table of videos and boxes into jobs."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from followspot.boxes import as_box
from followspot.errors import InputError, describe_error, naming
from followspot.formats.sheets import Sheet
from followspot.formats.tracks_csv import BOX_COLUMNS, WHOLE_FRAME, box_in, check_whole, name_in, state_in
from followspot.measuring.settings import Settings
from followspot.targets import Row, State, Target, Tracks, parse_absence, parse_moment, parse_range
from followspot.targets.edits import NewAbsence, NewBox, free_names, merged
from followspot.text import lines_of, read_bytes
from followspot.video import list_images
from followspot.workflows.tracking import Clip

_COLUMNS = {
    **BOX_COLUMNS,
    "video": "file filename path clip videofile videopath",
    "box": "bbox",
    "boxes": "boxfile boxesfile",
    "output": "out",
    **dict.fromkeys(["absent", "start", "end", "tracker", "fps", "scale", "origin", "point"], ""),
    "zone": "zones",
    "capture_rate": "capturerate",
}
SUMMARY = Path("measurements", "summary.csv")  # apart, so that every CSV in the output folder itself holds tracks
_Lines = dict[int, dict[str, str]]  # cells by column, for each line's number


@dataclass(frozen=True)
class BatchJob:
    """One video's lines of the table."""

    name: str  # the video, as typed
    output: Path
    source: Path  # the video or project that is named
    footage: list[Path]  # the video's file or images, where they exist
    targets: list[Target]
    frames: range
    tracker: str
    fps: float | None
    measuring: Settings


def read_jobs(
    table: Path, folder: Path, tracker: str, **measuring: Any
) -> tuple[list[BatchJob], list[tuple[str, str]]]:
    """The jobs, which write into `folder`, and the name and fault of each video whose lines make none.

    The options for `measuring` hold where the table has none.
    """
    Settings().updated(**measuring)  # a mistake in these is named once, not for each video
    groups: dict[tuple[Path, str], _Lines] = defaultdict(dict)
    jobs, faults, taken, inputs = [], [], {_folded(str((folder / SUMMARY).resolve()))}, {table.resolve()}
    with naming(f"cannot read {table}"):
        sheet = Sheet(
            lines_of(read_bytes(table)), _COLUMNS, _is_header, "the columns video, x, y, w and h (or box, or boxes)"
        )
        for line, cells in sheet:
            if not cells["video"]:
                raise InputError(f"line {line} names no video")
            if "state" in cells:  # other tables may well leave out their last cells
                with naming(f"line {line}"):
                    check_whole(sheet, cells)
            groups[_located(cells["video"], table), cells.get("output", "")][line] = cells
            inputs |= {_located(cells[column], table) for column in ("video", "boxes") if cells.get(column)}
        if not groups:
            raise InputError("it lists no videos")
        stems = Counter(_folded(video.stem) for video, output in groups if not output)
        for (video, output), lines in groups.items():
            path = (folder / (output or _csv_name(video, table, stems))).resolve()
            try:
                if not path.is_relative_to(folder.resolve()):
                    raise InputError(f"its output {output} is outside {folder}; choose that folder with `output`")
                if path in inputs:
                    raise InputError(f"{path} is one of the inputs")
                if _folded(str(path)) in taken:
                    raise InputError(f"another job writes {path.name} too; give it another name in an output column")
                taken.add(_folded(str(path)))
                jobs.append(_job(sheet, lines, table, path, tracker, measuring))
            except (InputError, OSError) as error:
                faults.append((lines[min(lines)]["video"], describe_error(error)))
        sheet.numbers.finish()
    return jobs, faults


def _is_header(columns: set[str]) -> bool:
    return "video" in columns and bool({"x", "box", "boxes"} & columns)


def _folded(name: str) -> str:
    """Some file systems tell neither cases nor the two spellings of an accent apart."""
    return unicodedata.normalize("NFC", name).casefold()


def _located(text: str, table: Path) -> Path:
    """Backslashes are from Windows, unless a file really has one in its name. macOS stores accents apart."""
    typed = table.parent / Path(text).expanduser()
    if typed.exists():
        return typed.resolve()
    path = table.parent
    for part in Path(PureWindowsPath(text).as_posix()).expanduser().parts:
        spellings = [path / os.fsdecode(unicodedata.normalize(form, part).encode()) for form in ("NFC", "NFD")]
        path = next(filter(Path.exists, spellings), spellings[0])
    return path.resolve()


def _csv_name(video: Path, table: Path, stems: Counter[str]) -> str:
    """After its video. Videos of the same name get their folder and suffix in it too."""
    base = table.resolve().parent
    parts = video.relative_to(base).parts if video.is_relative_to(base) else video.parts[1:]
    return f"{video.stem if stems[_folded(video.stem)] == 1 else '-'.join(parts)}.csv"


def _setting(lines: _Lines, column: str) -> str:
    """What holds for a whole job may stand on any of its lines."""
    given = {line: cells[column] for line, cells in lines.items() if cells.get(column)}
    first = next(iter(given.values()), "")
    for line in (line for line, text in given.items() if text != first):
        raise InputError(f"line {line}: its {column} differs from an earlier line's; give each line its own output")
    return first


def _job(sheet: Sheet, lines: _Lines, table: Path, output: Path, tracker: str, measuring: dict[str, Any]) -> BatchJob:
    name, box_file, fps = lines[min(lines)]["video"], _setting(lines, "boxes"), _setting(lines, "fps")
    rate = sheet.numbers.read("fps", fps, min(lines)) if fps else None
    source = _located(name, table)
    clip = Clip(str(source), _located(box_file, table) if box_file else None, rate, threads=1)
    rows: list[Row] = []
    absences: list[NewAbsence] = []
    for line, cells in lines.items():
        with naming(f"line {line}"):
            state = state_in(cells)
            if state is State.ABSENT:
                rows.append(Row(_frame(cells, clip), None, name_in(cells) or "", None, 0, state))
            elif any(map(cells.get, ("x", "y", "box"))):
                box = box_in(sheet, line, cells) if cells.get("x") or cells.get("y") else as_box(cells["box"])
                rows.append(Row(_frame(cells, clip), None, name_in(cells) or "", box, 1, state))
            elif not cells.get("boxes") and not cells.get("absent"):
                raise InputError("it has no box")
            if cells.get("absent"):
                absence = parse_absence(cells["absent"], clip)
                absences.append(absence._replace(name=absence.name or name_in(cells)))
            tracker = cells.get("tracker") or tracker
    known = clip.known_targets()
    boxes, marked = _edits(rows, next(free_names({*(target.name for target in known), *(row.id for row in rows)})))
    targets = merged(known, boxes, [*marked, *absences], "in an id column")
    frames = parse_range(_whole(_setting(lines, "start")), _whole(_setting(lines, "end")), clip)
    footage = list_images(clip.path) if clip.path.is_dir() else [*filter(Path.exists, [clip.path])]
    settings = _measuring(sheet, lines, clip.measuring.updated(**measuring))
    return BatchJob(name, output, source, footage, targets, frames, tracker, clip.fps, settings)


def _measuring(sheet: Sheet, lines: _Lines, settings: Settings) -> Settings:
    """Each line may add zones, with semicolons between them."""
    rate = _setting(lines, "capture_rate")
    cells = (cells.get("zone", "") for cells in lines.values())
    return settings.updated(
        scale=_setting(lines, "scale") or None,
        origin=_setting(lines, "origin") or None,
        point=_setting(lines, "point") or None,
        zones=[zone for cell in cells for zone in re.split(r"[;\n](?=[^;]*=)", cell.rstrip(";")) if zone.strip()],
        capture_rate=sheet.numbers.read("capture rate", rate, min(lines)) if rate else None,
    )


def _whole(moment: str) -> str:
    return found[1] if (found := WHOLE_FRAME.fullmatch(moment)) else moment


def _frame(cells: dict[str, str], clip: Clip) -> int:
    moment = cells.get("frame") or (cells.get("time") and cells["time"].removesuffix("s") + "s") or "0"
    return parse_moment(_whole(moment), clip)


def _edits(rows: list[Row], free_name: str) -> tuple[list[NewBox], list[NewAbsence]]:
    """As in a box file, rows without an id are one target. But where they share a frame, each box is a target."""
    unnamed = [row for row in rows if not row.id]
    if len({row.frame for row in unnamed}) == len(unnamed):
        rows = [row._replace(id=row.id or free_name) for row in rows]
    boxes = [NewBox(row.id or None, row.frame, row.box) for row in rows if row.box and row.state is State.GIVEN]
    targets = Tracks.from_rows(row for row in rows if row.id).targets
    return boxes, [NewAbsence(target.name, span) for target in targets for span in target.absent]
