"""The zips that CVAT and MOTChallenge hand out."""

import zipfile
from pathlib import Path, PurePosixPath

from followspot.errors import InputError
from followspot.formats.base import BoxFile
from followspot.text import check_file_size

_NAMES = ("annotations.xml", "gt.txt")  # what CVAT gives for 'CVAT for video' and for 'MOT'


def unzip(path: Path) -> BoxFile:
    """Its one file of boxes."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {PurePosixPath(entry.filename.replace("\\", "/")): entry for entry in archive.infolist()}
            found = [name for name in entries if name.name in _NAMES]
            if not found:
                raise InputError(f"it holds no {' or '.join(_NAMES)}")
            if len(found) > 1:
                raise InputError(f"it holds several videos' boxes, as {found[0]} and {found[1]}; unzip it and name one")
            check_file_size(entries[found[0]].file_size)
            return BoxFile(
                Path(found[0]), archive.read(entries[found[0]]), lambda name: found[0].with_name(name) in entries
            )
    except InputError:
        raise
    except Exception as error:  # zipfile passes on whatever its four decompressors and its own parsing raise
        raise InputError(f"it is not a readable zip: {str(error) or 'it is cut short'}") from None
