"""Seeded properties: what is exported reads back, and what is cut short or spoilt is never read as something else."""

import zipfile
from contextlib import suppress

import numpy as np
import pytest

from followspot import Box, InputError, Row, State, export, read_tracks
from followspot.formats import FORMATS

READABLE = [name for name, kind in FORMATS.items() if kind.read]
COUNT = 40
VIDEO = [np.zeros((8, 8), np.uint8)] * COUNT


def random_rows(seed):
    random = np.random.default_rng(seed)
    names = sorted({"".join(random.choice(list("=-'\",;<&é猫a"), random.integers(1, 6))) for _ in range(3)})
    rows = []
    for name in names:
        boxes = (random.uniform((-50, -50, 40, 40), 2000) + random.normal(0, 1, (COUNT, 4)).cumsum(0)).round(2)
        states = ["given", *random.choice(list(State), COUNT // 3, p=[0.1, 0.6, 0.15, 0.15]).repeat(3)]
        for frame, (box, state) in enumerate(zip(boxes.tolist(), map(State, states), strict=True)):
            confidence = {"given": 1, "absent": 0}.get(state, round(random.random(), 3))
            rows.append(Row(frame, frame / 25, name, None if state == "absent" else Box(*box), confidence, state))
    return sorted(rows, key=lambda row: row.frame), names


def found(rows, names):
    kept = (row for row in rows if row.state in ("given", "tracked"))
    return np.array(sorted([row.frame, names.index(row.id), *row.box] for row in kept))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", READABLE)
def test_export_then_import_gives_the_same_boxes(tmp_path, name, seed):
    rows, names = random_rows(seed)
    export(rows, path := tmp_path / f"a{FORMATS[name].suffix}", name, video=VIDEO)
    back = list(read_tracks(path).rows())
    assert found(back, ["1", "2", "3"] if name == "mot" else names) == pytest.approx(found(rows, names), abs=1e-6)
    assert name in ("mot", "cvat") or back == rows


@pytest.mark.parametrize("seed", range(8))
def test_thinned_cvat_reads_back_on_every_frame_within_its_error(tmp_path, seed):
    rows, names = random_rows(seed)
    export(rows, tmp_path / "a.xml", video=VIDEO, thin=2)
    assert (tmp_path / "a.xml").read_text("utf-8").count('outside="0"') < len(found(rows, names))
    back = found(read_tracks(tmp_path / "a.xml").rows(), names)
    assert np.array_equal(back[:, :2], found(rows, names)[:, :2])
    assert np.abs(back - found(rows, names)).max() <= 2 + 1e-6


@pytest.mark.parametrize("name", READABLE)
def test_a_file_cut_anywhere_gives_only_rows_that_it_had(tmp_path, name):
    export(random_rows(0)[0][:9], path := tmp_path / f"a{FORMATS[name].suffix}", name, video=VIDEO)
    data, whole = path.read_bytes(), {(row.frame, row.id, row.box, row.state) for row in read_tracks(path).rows()}
    for length in range(len(data) - 120, len(data)):
        path.write_bytes(data[:length])
        with suppress(InputError):
            assert {(row.frame, row.id, row.box, row.state) for row in read_tracks(path).rows()} <= whole


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_zip_is_read_rightly_or_refused(tmp_path, method):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", method) as archive:
        archive.writestr("gt/gt.txt", "".join(f"{frame},1,11,21,30,40,1,1,1\n" for frame in range(1, 9)))
    data, whole = path.read_bytes(), read_tracks(path).targets
    for place in range(len(data)):
        path.write_bytes(data[:place] + bytes([data[place] ^ 0x95]) + data[place + 1 :])
        with suppress(InputError):
            assert read_tracks(path).targets == whole
