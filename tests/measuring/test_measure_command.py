import csv
import json
import re
from fractions import Fraction

import numpy as np
import pytest
from footage import HEIGHT, picture, run, texture, true_box, write_clip
from paths import length_of, line, rows_along
from pytest import approx

import followspot
from followspot import FollowspotError, InputError
from followspot.formats import plain_csv


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip("clip.mp4", 30, rate=30)
    followspot.export(rows_along(line(30, (20.5, 64.5))), "tracks.csv")


def summary(capsys, *options, tracks="tracks.csv"):
    run("measure", tracks, "--json", *options)
    return json.loads(capsys.readouterr().out)


def test_from_a_box_to_metres(capsys):
    run("track", "clip.mp4", "--box", "80,56,32,32", "-o", "spot.csv")
    options = "--video=clip.mp4", "--scale=50,100,150,100=2m", "--capture-rate=240", "--zone=left=0,0,121,128"
    (found,) = summary(capsys, *options, tracks="spot.csv")["targets"]
    path = np.array([true_box(frame)[:2] for frame in range(30)]) + 16
    assert found["distance"] == approx(length_of(path) / 50, rel=0.06)  # the drawn path is a staircase of whole pixels
    assert found["zones"]["left"]["seconds"] == approx((path[:, 0] < 121).sum() / 240, abs=1.01 / 240)


def test_the_table_in_the_terminal_says_what_is_left_out(capsys):
    run("measure", "tracks.csv", "--zone", "left=0,0,50,128", "--video", "clip.mp4", "--end", "0.5s")
    assert re.search(r"a +45.00 +90.00 +90.00 .* 100%\n.*left +0.3333 +1 ", capsys.readouterr().out, re.S)
    followspot.export(rows_along(line(20, (20.5, 64.5)), states={5: "lost"}), "short.csv")
    run("measure", "short.csv", "--video", "clip.mp4")
    assert re.search("over 63.3% of the time.*1 lost, 10 untracked", capsys.readouterr().err)


def test_pixels_that_are_not_square(capsys):
    def wide(_container, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    write_clip("wide.mp4", 30, rate=30, setup=wide)
    found = summary(capsys, "--video=wide.mp4", "--scale=0,0,0,100=1m", "--zone=round=50,64.5,12")["targets"][0]
    assert found["distance"] == approx(2 * 0.87)
    assert found["zones"]["round"]["seconds"] == approx(4 / 30)


def test_the_video_gives_times_and_the_origin():
    followspot.export(rows_along(line(30, (20.5, 64.5)), [None] * 30), "untimed.csv")
    write_clip("uneven.mkv", 30, stamps=[*range(0, 300, 20), *range(300, 900, 40)])
    frames = followspot.measure("untimed.csv", video="uneven.mkv").frames
    assert frames["speed (px/s)"][[5, 25]] == approx([150, 75], rel=0.01)
    assert frames["y (px)"] == approx(HEIGHT - 64.5)


def test_nothing_is_counted_across_a_cut(capsys):
    write_clip("cut.mp4", 30, rate=30, draw=lambda index: picture(0) if index < 15 else texture(7, 192, 128, 30))
    path = line(30, (20.5, 64.5))
    path[15:, 1] += 40
    followspot.export(rows_along(path), "jump.csv")
    found = summary(capsys, "--video=cut.mp4", tracks="jump.csv")
    assert found["cuts"] == [15]
    assert (found["targets"][0]["distance"], found["targets"][0]["top_speed"]) == approx((84, 90))
    assert summary(capsys, "--video=clip.mp4", tracks="jump.csv")["targets"][0]["distance"] > 120


def test_csv_tables_equal_the_librarys_and_names_stay_text():
    name = '=1+1,"x"'
    followspot.export(rows_along(line(9), name=name, states={3: "absent"}) + rows_along(line(9) + 5), "two.csv")
    measured = followspot.measure("two.csv", zones={"@z": (0, 0, 110, 300)})
    for table in "frames", "targets", "zones", "pairs":
        run("measure", "two.csv", "--zone=@z=0,0,110,300", "--table", table, "-o", f"{table}.csv")
        with open(f"{table}.csv", newline="") as file:  # noqa: PTH123
            header, *rows = csv.reader(file)
        assert rows[0][header.index("id")] == f"'{name}"
        assert not any(cell.startswith("@") for cell in header + rows[0])
        for cells, column in zip(zip(*rows, strict=True), getattr(measured, table).values(), strict=True):
            if column.dtype != object:
                assert [float(cell or "nan") for cell in cells] == approx(column, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("video", [[], ["--video=clip.mp4"]])
def test_the_report_needs_no_other_file(video, tmp_path):
    lost = rows_along(line(30), name="gone", states=dict.fromkeys(range(30), "lost"))
    followspot.export(rows_along(line(30, (20.5, 64.5)), name="<script>") + lost, "two.csv")
    run("measure", "two.csv", *video, "--zone=<b>=0,0,50,128", "-o", "report.html")
    page = (tmp_path / "report.html").read_text()
    assert not re.search(r"<script|<b>|\bnan\b|(href|src)=\"(?!data:|#)", page)
    assert all(part in page for part in ["87.00", "Heat map", "Speed (px/s)", "30 lost"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--scale=5,5,5,5=2m", "--scale has no length"),
        ("--scale=0,0,9,9=0m", "--scale has no length"),
        ("--scale=0,0,9,9=-2m", "--scale has no length"),
        ("--scale=0,0,9,9=2furlongs", "unknown unit 'furlongs'"),
        ("--scale=0,0,9,9=2", "no unit"),
        ("--scale=0,0,9,9=1,000mm", "thousands or decimals"),
        ("--scale=0,0,9,9", "X1,Y1,X2,Y2=2m"),
        ("--scale=0,0,9,9=2x3m", "X1,Y1,X2,Y2=2m"),
        ("--scale=0,0,90,0,0,90,90,90=2x3m", "in order around it"),
        ("--scale=0,0,900,9=2m --video=clip.mp4", "outside the 192x128 frame"),
        ("--scale=0,99,99,99,60,50,40,50=2x3m --origin=50,0", "horizon"),
        ("--zone=far=192,0,9,9 --video=clip.mp4", "zone 'far' .* outside the 192x128 frame"),
        ("--zone=far=200,136,10 --video=clip.mp4", "outside"),
        ("--zone=far=-20,0,9,9", "outside the frame"),
        ("--zone=0,0,9,9", "needs a name"),
        ("--zone=z=0,0,0,9", "no area"),
        ("--zone=z=0,0,5,5,9,9", "no area"),
        ("--zone=z=0,0,0.5,1", "shares"),
        ("--zone=z=1,2,3,4,5", "not 5 numbers"),
        ("--zone=z=1,2,nan", "not a number"),
        ("--zone=z=1,2,3 --zone=z=1,2,4", "two zones"),
        ("--capture-rate=0", "--capture-rate is frames a second"),
        ("--point=head", "unknown point"),
        ("--start=30", "no frames"),
        ("--start=1s", "needs the video"),
        ("-o out.xlsx", "name a .csv"),
        ("-o out.csv --table=zones", "needs a zone"),
        ("-o tracks.csv --overwrite", "replace the input"),
    ],
)
def test_bad_options(options, message, tmp_path):
    with pytest.raises(FollowspotError, match=message):
        run("measure", "tracks.csv", *options.split())
    assert not [*tmp_path.glob("out*")]


def test_tracks_without_times():
    rows = rows_along(line(5), [None] * 5)
    with pytest.raises(InputError, match=r"no times; give .* `capture_rate`"):
        followspot.measure(rows)
    assert followspot.measure(rows, capture_rate=10).targets["mean speed (px/s)"] == approx([30])
    with pytest.raises(InputError, match="time does not rise on frame 2"):
        followspot.measure(rows_along(line(3), [0, 1, 1]))


def test_the_quick_reader_agrees_with_the_general_one(tmp_path, monkeypatch):
    def read(text, shortest):
        monkeypatch.setattr(plain_csv, "_SHORTEST", shortest)
        (tmp_path / "edited.csv").write_text(text, newline="")
        try:
            tracks = followspot.read_tracks("edited.csv")
        except InputError as error:
            return str(error)
        return tracks.targets, list(tracks.rows())

    states = {0: "given", 2: "absent", 3: "lost"}
    followspot.export(rows_along(line(5), name="=é", states=states) + rows_along(line(4), [None] * 4), "two.csv")
    text, random = (tmp_path / "two.csv").read_text(), np.random.default_rng(0)
    monkeypatch.setattr(plain_csv, "_SHORTEST", 1)
    assert plain_csv.read_plain_csv(text.encode())
    texts = [text, text.replace("\n", "\r\n"), text[:-4], text + text.partition("\n")[2]]
    for _ in range(300):
        lines = [each.split(",") for each in text.splitlines()]
        cell = random.choice(["", "0", "-1", "2", "1.5", "1e9", "inf", " a", "x", "absent", "tracked!!", "1,2", "#"])
        lines[random.integers(1, len(lines))][random.integers(9)] = cell
        texts.append("\n".join(map(",".join, lines)))
    for edited in texts:
        assert read(edited, 1) == read(edited, 10**9)
