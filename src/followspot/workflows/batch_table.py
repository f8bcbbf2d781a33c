"""Reading a table of videos and boxes into jobs."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from followspot.boxes import as_box
from followspot.errors import InputError, describe_error, naming
from followspot.formats.base import as_text
from followspot.formats.sheets import Sheet
from followspot.formats.tracks_csv import BOX_COLUMNS, box_in, name_in
from followspot.targets import Target, parse_absence, parse_moment, parse_range
from followspot.targets.edits import NewAbsence, NewBox, merged
from followspot.video import list_images
from followspot.workflows.tracking import Clip

_COLUMNS = {
    **BOX_COLUMNS,
    "video": "file filename path clip videofile videopath",
    "box": "bbox",
    "boxes": "boxfile boxesfile",
    "output": "out",
    **dict.fromkeys(["absent", "start", "end", "tracker", "fps"], ""),
}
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


def read_jobs(table: Path, folder: Path, tracker: str) -> tuple[list[BatchJob], list[tuple[str, str]]]:
    """The jobs, which write into `folder`, and the name and fault of each video whose lines make none."""
    groups: dict[tuple[Path, str], _Lines] = defaultdict(dict)
    jobs, faults, taken, inputs = [], [], set(), {table.resolve()}
    with naming(f"cannot read {table}"), as_text(table.open("rb")) as file:
        sheet = Sheet(file, _COLUMNS, _is_header, "the columns video, x, y, w and h (or box, or boxes)")
        for line, cells in sheet:
            if not cells["video"]:
                raise InputError(f"line {line} names no video")
            groups[_located(cells["video"], table), cells.get("output", "")][line] = cells
            inputs |= {_located(cells[column], table) for column in ("video", "boxes") if cells.get(column)}
        if not groups:
            raise InputError("it lists no videos")
        stems = Counter(video.stem.casefold() for video, output in groups if not output)
        for (video, output), lines in groups.items():
            path = (folder / (output or _csv_name(video, table, stems))).resolve()
            try:
                if not path.is_relative_to(folder.resolve()):
                    raise InputError(f"its output {output} is outside {folder}; choose that folder with `output`")
                if path in inputs:
                    raise InputError(f"{path} is one of the inputs")
                if str(path).casefold() in taken:
                    raise InputError(f"another job writes {path.name} too; give it another name in an output column")
                taken.add(str(path).casefold())
                jobs.append(_job(sheet, lines, table, path, tracker))
            except (InputError, OSError) as error:
                faults.append((lines[min(lines)]["video"], describe_error(error)))
        sheet.numbers.finish()
    return jobs, faults


def _is_header(columns: set[str]) -> bool:
    return "video" in columns and bool({"x", "box", "boxes"} & columns)


def _located(text: str, table: Path) -> Path:
    """Backslashes are from Windows, unless a file really has one in its name."""
    path = table.parent / Path(text).expanduser()
    return (path if path.exists() else table.parent / PureWindowsPath(text).as_posix()).resolve()


def _csv_name(video: Path, table: Path, stems: Counter[str]) -> str:
    """After its video. Videos of the same name get their folder and suffix in it too."""
    base = table.resolve().parent
    parts = video.relative_to(base).parts if video.is_relative_to(base) else video.parts[1:]
    return f"{video.stem if stems[video.stem.casefold()] == 1 else '-'.join(parts)}.csv"


def _setting(lines: _Lines, column: str) -> str:
    """What holds for a whole job may stand on any of its lines."""
    given = {line: cells[column] for line, cells in lines.items() if cells.get(column)}
    first = next(iter(given.values()), "")
    for line in (line for line, text in given.items() if text != first):
        raise InputError(f"line {line}: its {column} differs from an earlier line's; give each line its own output")
    return first


def _job(sheet: Sheet, lines: _Lines, table: Path, output: Path, tracker: str) -> BatchJob:
    name, box_file, fps = lines[min(lines)]["video"], _setting(lines, "boxes"), _setting(lines, "fps")
    rate = sheet.numbers.read("fps", fps, min(lines)) if fps else None
    source = _located(name, table)
    clip = Clip(str(source), _located(box_file, table) if box_file else None, rate, threads=1)
    boxes: list[NewBox] = []
    absences: list[NewAbsence] = []
    for line, cells in lines.items():
        with naming(f"line {line}"):
            if not any(map(cells.get, ("x", "y", "box", "boxes", "absent"))):
                raise InputError("it has no box")
            if any(map(cells.get, ("x", "y", "box"))):
                box = box_in(sheet, line, cells) if cells.get("x") or cells.get("y") else as_box(cells["box"])
                moment = cells.get("frame") or (cells.get("time") and cells["time"].removesuffix("s") + "s") or "0"
                boxes.append(NewBox(name_in(cells), parse_moment(moment, clip), box))
            if cells.get("absent"):
                absence = parse_absence(cells["absent"], clip)
                absences.append(absence._replace(name=absence.name or name_in(cells)))
            tracker = cells.get("tracker") or tracker
    targets = merged(clip.known_targets(), boxes, absences, "in an id column")
    frames = parse_range(_setting(lines, "start"), _setting(lines, "end"), clip)
    footage = list_images(clip.path) if clip.path.is_dir() else [*filter(Path.exists, [clip.path])]
    return BatchJob(name, output, source, footage, targets, frames, tracker, clip.fps)
