"""A folder for unfinished files that goes away even if the server is killed."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Its input ends when this process closes it or dies, and it is in a session of its own so as not to die with it.
_REMOVE_AFTERWARDS = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """It lies in `parent`, so that a finished file moves there at once."""
    with tempfile.TemporaryDirectory(".partial", ".followspot-", parent) as folder:
        command = [sys.executable, "-I", "-S", "-c", _REMOVE_AFTERWARDS, folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
            yield Path(folder)


def without_scratch(message: str) -> str:
    """Names files by where they were meant to go."""
    return re.sub(r"\.followspot-\w+\.partial[/\\]", "", message)
