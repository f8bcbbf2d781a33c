"""The manual's examples run as written. Fences marked `py` or `sh` need things that a test doesn't have."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from footage import picture, run, write_clip

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = (
    "measuring",
    "README",
    "recipes",
    "tracking",
    "live",
    "formats",
    "rendering",
    "spot",
    "fftnet",
    "rankingt",
    "architecture",
)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("docs") / "clip.mp4", 60, draw=lambda index: picture(index, 640, 360))


@pytest.mark.parametrize("page", [page for page in PAGES if page.stem in RUNNABLE], ids=lambda page: page.name)
def test_examples_run(page, clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("clip.mp4", "monday.mp4", "tuesday.mp4"):
        shutil.copy(clip, name)
    fences = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    Path("jobs.csv").write_text("".join(text for kind, text in fences if kind == "csv" and text.startswith("video,")))
    if not any("track clip.mp4" in text and "-o tracks.csv" in text for _, text in fences):
        run("track", "clip.mp4", "--box", "120,80,40,90", "-o", "tracks.csv")
    names, examples = {}, 0
    for kind, text in fences:
        if kind == "python":
            exec(text, names)
        for line in text.splitlines() if kind == "" else ():
            assert not run(*shlex.split(line, comments=True)[1:]), line
        examples += kind in ("", "python")
    assert examples


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_plot_shows_the_current_table():
    plot = runpy.run_path(str(ROOT / "benchmarks" / "plot.py"))
    assert f">{plot['description']()}<" in plot["IMAGE"].read_text(encoding="utf-8")


def test_the_reference_shows_the_current_options():
    written = runpy.run_path(str(ROOT / "scripts" / "reference.py"))["text"]()
    assert written == (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
