import csv
import io
import os
import unicodedata
import zipfile

import numpy as np
import pytest
from footage import write_clip

from followspot import Box, InputError, Row, State, Target, open_video, read_tracks
from followspot.formats.tracks_csv import write_csv
from followspot.targets import END

CAT = Target("cat", {0: (10.5, 20, 30, 40), 12: (1100, 22.25, 30, 40)})
CVAT = """<annotations><version>1.1</version>
<track id="0" label="cat">
  <box frame="12" xtl="1100" ytl="22.25" xbr="1130" ybr="62.25" outside="0" occluded="0" keyframe="1"/>
  <box frame="0" xtl="10.5" ytl="20" xbr="40.5" ybr="60" outside="0" occluded="0" keyframe="1"/>
  <box frame="1" xtl="11" ytl="20" xbr="41" ybr="60" outside="0" occluded="0" keyframe="0"/>
  {}
</track></annotations>"""
JSON = """{{"format": "followspot-tracks", "version": 1, "targets": [{{"id": "a", "rows": [
  {{"frame": 0, "time": {}, "box": [1, 2, 3, 4], "confidence": {}, "state": "given"}}]}}]}}"""


def read(tmp_path, text, name="boxes.csv", video=None):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_tracks(tmp_path / name, video)


@pytest.mark.parametrize(
    "text",
    [
        "frame,id,x,y,w,h\n0,cat,10.5,20,30,40\n12,cat,1100,22.25,30,40",
        "\ufeffMy boxes;;\r\n\r\nName;Height;Width;X (px);Y (px);Frame No.\r\ncat;40;30;10,5;20;0\r\n;;;;;\r\n"
        "cat;40;30;1100;22,25;12\r\n",
        'sep=,\rID, Frame, X, Y, W, H, Note\r cat ,12.0, 1100, "22,25",30,40,"a, b"\rcat,0,10.5,20,30,40\r',
        'frame,id,x,y,w,h\n0,cat,10.5,20,30,40\n12,cat,"1,100.00",22.25,30,40',
        "frame;id;x;y;w;h\n0;cat;10,5;20;30;40\n12;cat;1.100,0;22,25;30;40\n12;cat;1\xa0100;22,25;30;40",
        "frame\tlabel\tx1\ty1\tx2\ty2\n0\tcat\t10.5\t20\t40.5\t60\n# later\n12\tcat\t1100\t22.25\t1130\t62.25\n",
        "frame,time,id,x,y,w,h,confidence,state\n0,,cat,10.5,20,30,40,1,given\n1,,cat,1,2,3,4,0.5,tracked\n"
        "12,,cat,1100,22.25,30,40,1,Given\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text).targets == [CAT]


def test_mot_counts_from_one_and_skips_ignored_rows(tmp_path):
    text = "Run 2, Monday,,,\n\n1,7,11.5,21,30,40,0.9,-1,-1,-1\n5,7,1,1,9,9,0,1,1\n13,7,1101,23.25,30,40,1,1,1\n"
    assert read(tmp_path, text, "gt.txt").targets == [Target("7", CAT.boxes)]


@pytest.mark.parametrize(
    "row",
    [
        "13;7;1101;23,25;30;40;1,000",
        "13\t7\t1.101,0\t23,25\t30\t40",
        '13,7,1101,"23,25",30,40',
        "13  7 1101 23.25 30 40",
    ],
)
def test_mot_takes_numbers_as_a_table_does(tmp_path, row):
    assert read(tmp_path, row, "gt.txt").targets == [Target("7", {12: CAT.boxes[12]})]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["Zoë", "Núñez", "café", "Größe", "Œil d\N{RIGHT SINGLE QUOTATION MARK}or"])
def test_accents_read_the_same_in_a_spreadsheets_encodings(tmp_path, encoding, name):
    text = f"frame\tid\tx\ty\tw\th\r\n0\t{name}\t1\t2\t3\t4\r\n"
    assert read(tmp_path, text.encode(encoding), "a.txt").names == [name]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_accent_far_down_a_file(tmp_path, encoding):
    text = "frame,id,x,y,w,h,note\n" + f"0,cat,1,2,3,4,{'a' * 999}\n" * 300 + "0,Zoë,1,2,3,4,\n"
    assert read(tmp_path, text.encode(encoding)).names == ["cat", "Zoë"]


def test_composed_and_decomposed_accents_are_one_name(tmp_path):
    apart = unicodedata.normalize("NFD", "Zoë")
    tracks = read(tmp_path, f"frame,id,x,y,w,h\n0,Zoë,1,2,3,4\n5,{apart},1,2,3,4\n")
    assert tracks.named([apart]).targets == tracks.targets == [Target("Zoë", dict.fromkeys([0, 5], (1, 2, 3, 4)))]


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    (tmp_path / "a.csv").touch()
    os.truncate(tmp_path / "a.csv", 2**31)
    with pytest.raises(InputError, match=r"2\.0 GiB, and the limit is 1 GiB"):
        read_tracks(tmp_path / "a.csv")


def test_cvats_mot_counts_pixels_from_zero(tmp_path):
    assert read(tmp_path, "1,1,10.0,20.5,30.0,40.0,1,1,1.0\n", "gt.txt").targets[0].boxes == {0: (10, 20.5, 30, 40)}
    for others, x in (["labels.txt"], 10), ([], 9):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            for name in "gt.txt", *others:
                archive.writestr(f"gt/{name}", "1,1,10,20,30,40,1,1,1\n")
        assert read_tracks(tmp_path / "a.zip").targets[0].boxes[0].x == x


def test_a_zip_of_several_sequences_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in "a", "b":
            archive.writestr(f"{name}/gt/gt.txt", "1,1,10,20,30,40,1,1,1\n")
    with pytest.raises(InputError, match="several videos"):
        read_tracks(tmp_path / "a.zip")


def test_cvat_key_frames_are_boxes_and_outside_is_absent(tmp_path):
    assert read(tmp_path, CVAT.format(""), "a.xml").targets == [CAT]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("annotations.xml", CVAT.format('<box frame="5" outside="1"/><box frame="20" outside="1"/>'))
    assert read_tracks(tmp_path / "a.zip").targets == [Target("cat", CAT.boxes, [range(5, 12), range(20, END)])]


def test_an_absent_row_lasts_until_the_next_row_only_in_a_box_file(tmp_path):
    text = "frame,x,y,w,h,state\n0,1,2,3,4,\n5,,,,,absent\n9,1,2,3,4,{}\n20,,,,,absent\n"
    assert read(tmp_path, text.format("")).targets[0].absent == (range(5, 9), range(20, END))
    assert read(tmp_path, text.format("tracked")).targets[0].absent == (range(5, 6), range(20, 21))


def test_a_time_stands_for_a_frame(tmp_path):
    video = open_video(write_clip(tmp_path / "a.mp4", 14))
    assert read(
        tmp_path, "time;id;x;y;w;h\n0;cat;10,5;20;30;40\n0:00,48;cat;1100;22,25;30;40", video=video
    ).targets == [CAT]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "no header line"),
        ("a.csv", "frame,x,y,w,h\n", "holds no boxes"),
        ("a.csv", "frame,x,y,w,h\n0,1,2,3,nan", "line 2: h must be a plain number"),
        ("a.csv", "frame,x,y,w,h\n0,1,2,0,4", "line 2: box 1,2,0,4 has no area"),
        ("a.csv", "frame,x,y,w,h\n0,1,5,2,3,4", "line 2 has more cells"),
        ("a.csv", 'frame,x,y,w,h\n"1,000",1,2,3,4', "line 2: frame must be a whole number"),
        ("a.csv", "frame;x;y;w;h\n0;1.100;2,5;3;4", "line 2: x 1.100 could be thousands"),
        ("a.csv", "frame,x,y,w,h\n0,1,2,3,4\n0,5,6,7,8", "two boxes on frame 0"),
        ("a.csv", "frame,id,x,y,w,h\n0,cat,1,2,3,4\n5,,5,6,7,8", "line 3: some rows have an id"),
        ("a.csv", "frm,id,x,y,w,h\n1,1,1,2,3,4", "no header line"),
        ("a.csv", "frame,x,left,y,w,h\n", "'x' and 'left' both mean x"),
        ("a.csv", "frame,x,y,w,h,conf\n0,1,2,3,4,87", "line 2: confidence is from 0 to 1, not 87"),
        ("a.csv", "frame,time,x,y,w,h\n0,-5,1,2,3,4", "line 2: time is seconds from 0"),
        ("a.csv", "frame,x,y,w,h\n0,1,2,3e30,4", "too large for pixels"),
        ("a.csv", "frame,x,y,w,h,confidence,state\n0,1,2,3,4\n1,1,2,3,4,1,given\n", "line 2: it is cut short"),
        ("a.csv", "frame,x,y,w,h,label\n0,1,2,3,44,a\n1,1,2,3,44,a\n2,1,2,3,4", "line 4: it is cut short"),
        ("a.csv", "video,frame,x,y,w,h\na.mp4,0,1,2,3,4\nb.mp4,5,1,2,3,4", "both a.mp4 and b.mp4"),
        pytest.param("a.csv", "a" * 2**18, "it has a line of", id="one long line"),
        ("a.txt", "334,128,438,188,396,260,292,200", "polygon's corners"),
        ("a.txt", "1,50,40,50,40,90,1,90", "polygon's corners"),
        ("a.xml", "<annotations><meta><project><tasks><task/><task/></tasks></project></meta>", "project's export"),
        ("a.xml", '<annotations><track task_id="1"/><track task_id="2"/></annotations>', "project's export"),
        ("a.xml", CVAT.format('<box frame="12" xtl="1" ytl="1" xbr="5" ybr="5"/>'), "two boxes on frame 12"),
        ("a.xml", CVAT.format('<box frame="2000000000" outside="1"/>'), "which is the limit"),
        ("a.json", JSON.format("0.0", "NaN"), "confidence is from 0 to 1"),
        ("a.json", JSON.format("Infinity", "1"), "time is seconds from 0"),
        ("a.txt", "0,1,10,10,5,5", "line 1: MOT counts frames from 1"),
        ("a.txt", "1 1 nan 10 5 5\n2 1 10 10 5 5", "line 1: left must be a plain number"),
        ("a.txt", "1;1;1.100;2,5;5;5", "line 1: left 1.100 could be thousands"),
        ("a.txt", "1,1,10,10,5,5\n2,1,1_0,10,5,5", "line 2: left must be a plain number"),
        ("a.json", '{"format": "followspot-tracks", "version": 2}', "version 2.*upgrade"),
        ("a.json", '{"format": "followspot-tracks", "version": 1, "targets": [{"id": "a"}]}', "missing.*'rows'"),
        ("a.json", '{"images": []}', "neither followspot's tracks nor"),
        ("a.xml", "<annotations>", "not readable XML"),
        ("a.xml", "<annotations><image/></annotations>", "CVAT for video"),
        ("a.xml", CVAT.format('<box frame="3" xtl="1"/>'), "frame 3 lacks 'ytl'"),
        ("a.zip", "no", "not a readable zip"),
        ("a.xlsx", "no", "ends in one of .csv"),
    ],
)
def test_a_bad_or_ambiguous_file_names_the_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(tmp_path, text, name)


def test_names_and_given_boxes_survive_the_csv(tmp_path):
    random = np.random.default_rng(0)
    names = {"".join(random.choice(list("=+-@'\",;<>/#é1a"), random.integers(1, 5))) for _ in range(300)}
    rows = [Row(0, 0.5, name, Box(*random.uniform(1, 99, 4).tolist()), 1.0, State.GIVEN) for name in sorted(names)]
    write_csv(rows, text := io.StringIO())
    assert list(read(tmp_path, text.getvalue()).rows()) == rows
    assert not any(cells[2].startswith(tuple("=+-@")) for cells in csv.reader(text.getvalue().splitlines()))
