"""The report."""

import json
from pathlib import Path
from typing import Any

from followspot.evaluation.summary import Findings


def write_report(path: Path, summary: dict[str, Any], findings: Findings, *, overwrite: bool) -> None:
    path.with_suffix(".json").write_text(json.dumps(summary))
