from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Research footage that may not be redistributed, so it lies outside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the research footage in ../shared/data")
    return folder
