"""`followspot demo`."""

import shlex
from pathlib import Path
from typing import Annotated

from followspot.cli.shared import option, say


def demo(
    output: Annotated[Path, option("FOLDER", "Where the files go.", "--output", "-o")] = Path("followspot-demo"),
) -> None:
    """Track a balloon through a generated clip, and draw the result."""
    from followspot.demo import balloon_box, run_demo

    say("Drawing a clip and tracking the red balloon...")
    files = run_demo(output)
    print(f"The clip:           {files.clip}")
    print(f"A box a frame:      {files.tracks}")
    print(f"With the box drawn: {files.tracked}")
    print(f"\nDo it yourself:\n  followspot track {shlex.quote(str(files.clip))} --box {balloon_box(0)}")
