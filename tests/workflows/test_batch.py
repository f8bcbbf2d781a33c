import csv
import shutil
import unicodedata
from pathlib import Path

import pytest
from footage import picture, run, write_clip
from PIL import Image

from followspot import FollowspotError, InputError, Target, measure, read_tracks
from followspot.targets import END
from followspot.workflows.batch_table import read_jobs


def test_a_bad_job_fails_alone_and_a_second_run_does_only_what_changed(tmp_path, capfd):
    for name in "a.mp4", "b.mp4", "c.mp4":
        write_clip(tmp_path / name, 8)
    (tmp_path / "bad.mp4").write_text("not a video")
    jobs, out = tmp_path / "jobs.csv", tmp_path / "jobs-tracks"
    lines = ["Monday;;", "Video;Name;Frame;X;Y;W;H", "a.mp4;a/b;0;80,5;56;32;32", "bad.mp4;;0;1;2;3;4"]
    lines += ["b.mp4;;0;80;56;32;32", "a.mp4;a/b;5;97;68;32;32", "c.mp4;;0;80;56;oops;32"]
    jobs.write_text("\n".join(lines))
    with pytest.raises(FollowspotError, match="2 tracked, 0 done before, 2 failed"):
        run("batch", jobs)
    errors = capfd.readouterr().err
    assert "bad.mp4: cannot read" in errors
    assert "c.mp4: line 7: w must be a plain number" in errors
    run("track", tmp_path / "a.mp4", "--box=a/b=80.5,56,32,32", "--box=a/b=97,68,32,32@5", "-o", tmp_path / "solo.csv")
    assert (out / "a.csv").read_text() == (tmp_path / "solo.csv").read_text()

    written = (out / "a.csv").stat().st_mtime_ns
    shutil.copy(tmp_path / "a.mp4", tmp_path / "bad.mp4")
    (out / "c.csv").write_text("mine")
    jobs.write_text(jobs.read_text().replace("oops", "32").replace("b.mp4;;0;80", "b.mp4;;0;81"))
    with pytest.raises(FollowspotError, match="2 tracked, 1 done before, 1 failed"):
        run("batch", jobs, "--workers=1")
    assert "c.csv exists; give --overwrite" in capfd.readouterr().err
    assert (out / "a.csv").stat().st_mtime_ns == written
    assert read_tracks(out / "b.csv").targets[0].boxes[0].x == 81
    assert (out / "c.csv").read_text() == "mine"


def test_outputs_never_collide_or_leave_their_folder(tmp_path):
    jobs = tmp_path / "jobs.csv"
    lines = ["x/a.mp4,", r"y\a.mp4,", "b.mp4,", "c.mp4,B.csv", "d.mp4,../d.csv", "out/e.mp4,e.mp4"]
    jobs.write_text("box,video,output\n" + "".join(f'"1,2,3,4",{line}\n' for line in lines))
    valid, faults = read_jobs(jobs, tmp_path / "out", "spot")
    assert [job.output.name for job in valid] == ["x-a.mp4.csv", "y-a.mp4.csv", "b.csv"]
    assert "another job writes B.csv" in dict(faults)["c.mp4"]
    assert "outside" in dict(faults)["d.mp4"]
    assert "one of the inputs" in dict(faults)["out/e.mp4"]


def test_a_job_holds_targets_and_frames(tmp_path):
    write_clip(tmp_path / "a.mp4", 30)
    lines = ["video;id;frame;box;absent;end", "a.mp4;a=b@1;0.4s;1,2,3,4;20-;1s", "a.mp4;dog;0;5,6,7,8;dog=3;"]
    (tmp_path / "jobs.csv").write_text("\n".join(lines))
    ((job,), _) = read_jobs(tmp_path / "jobs.csv", tmp_path, "spot")
    assert job.frames == range(26)
    assert job.targets == [
        Target("a=b@1", {10: (1, 2, 3, 4)}, [range(20, END)]),
        Target("dog", {0: (5, 6, 7, 8)}, [range(3, 4)]),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    "lines",
    [
        ["frame;x1;y1;x2;y2", "0,0;1,5;2;3;4", "12,00;5;6;7;8"],
        ["frame;id;x;y;w;h;state", "0;Zoë;1;2;3;4;", "5;Zoë;;;;;absent", "9;Zoë;1;2;3;4;Given", "20;Zoë;;;;;absent"],
        [
            "frame;x;y;w;h;conf;state",
            "0;1;2;3;4;1;given",
            "1;2;2;3;4;0,5;tracked",
            "2;;;;;0;absent",
            "3;2;2;3;4;0;lost",
        ],
    ],
)
def test_a_job_reads_as_the_same_lines_in_a_box_file(tmp_path, lines, encoding):
    (video := tmp_path / unicodedata.normalize("NFD", "été/café.mp4")).parent.mkdir()
    video.touch()
    table = "\r\n".join([f"video;{lines[0]}", *(f"été\\café.mp4;{line}" for line in lines[1:])])
    (tmp_path / "jobs.csv").write_bytes(table.encode(encoding))
    ((job,), _) = read_jobs(tmp_path / "jobs.csv", tmp_path, "spot")
    assert job.footage == [video]
    assert job.targets == read_tracks(tmp_path / "jobs.csv").targets


def test_a_damaged_video_keeps_its_rows_and_is_tracked_again_once_mended(tmp_path, capfd):
    whole = write_clip(tmp_path / "a.mp4", container_options={"movflags": "faststart"}).read_bytes()
    (tmp_path / "a.mp4").write_bytes(whole[: len(whole) * 3 // 4])
    (tmp_path / "jobs.csv").write_text("video,x,y,w,h\na.mp4,80,56,32,32\n")
    with pytest.raises(FollowspotError, match="1 failed"):
        run("batch", tmp_path / "jobs.csv")
    assert 10 < read_tracks(tmp_path / "jobs-tracks/a.csv").last_frame < 39
    (tmp_path / "a.mp4").write_bytes(whole)
    run("batch", tmp_path / "jobs.csv")
    assert read_tracks(tmp_path / "jobs-tracks/a.csv").last_frame == 39


def test_box_files_options_and_a_folder_that_grows(tmp_path, capfd):
    (tmp_path / "frames").mkdir()
    for index in range(6):
        Image.fromarray(picture(index)).save(tmp_path / "frames" / f"{index}.png")
    (tmp_path / "boxes.txt").write_text("1,4,81,57,32,32\n")
    (tmp_path / "jobs.csv").write_text("video,boxes,absent,end,fps\nframes,boxes.txt,3-,4,10\n")
    run("batch", tmp_path / "jobs.csv", "-o", tmp_path / "deep" / "out")
    rows = list(read_tracks(tmp_path / "deep" / "out" / "frames.csv").rows())
    assert [(row.id, row.time, row.box is None) for row in rows] == [("4", n / 10, n >= 3) for n in range(5)]

    Image.fromarray(picture(6)).save(tmp_path / "frames" / "6.png")
    run("batch", tmp_path / "jobs.csv", "-o", tmp_path / "deep" / "out")
    assert capfd.readouterr().err.count("1 tracked, 0 done before") == 2


def test_a_summary_row_for_each_video_and_target(tmp_path, capfd, monkeypatch):
    def summary():
        with Path("jobs-tracks/measurements/summary.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    monkeypatch.chdir(tmp_path)
    write_clip("a.mp4", 12)
    write_clip("b.mp4", 12, draw=lambda index: picture(index) * (index < 8))
    lines = ["video,id,box,scale,Capture rate,zones", 'b.mp4,x,80 56 32 32,0 0 50 0=1m,50,"p=0,0,99,99; q=99,0,99,99"']
    Path("jobs.csv").write_text("\n".join([*lines, "a.mp4,x,80 56 32 32", "a.mp4,y,20 80 30 30"]))
    for _ in "first", "resumed":
        run("batch", "jobs.csv", "--scale=0,0,100,0=1m", "--workers=1")
        assert "b.mp4: Check target 'x': it is doubtful on frames 8-11" in capfd.readouterr().err
    rows = summary()
    assert [(row["video"], row["id"]) for row in rows] == [("b.mp4", "x"), ("a.mp4", "x"), ("a.mp4", "y")]
    alone = measure("jobs-tracks/a.csv", scale="0,0,100,0=1m").targets["distance (m)"][0]
    assert float(rows[1]["distance (m)"]) == pytest.approx(alone, abs=1e-5)
    assert float(rows[0]["p: time (s)"]) + float(rows[0]["q: time (s)"]) == pytest.approx(8 / 50)
    assert float(rows[0]["coverage"]) == pytest.approx(8 / 12)

    run("batch", "jobs.csv", "--scale=0,0,100,0=2m", "--workers=1")
    assert "0 tracked, 2 done before" in capfd.readouterr().err
    assert float(summary()[1]["distance (m)"]) == pytest.approx(2 * alone, abs=1e-5)
    Path("jobs-tracks/measurements/summary.csv").write_text("mine")
    with pytest.raises(InputError, match="exists; give --overwrite"):
        run("batch", "jobs.csv", "--scale=0,0,100,0=2m")
    with pytest.raises(InputError, match="unknown unit"):
        run("batch", "jobs.csv", "--scale=0,0,100,0=2 ells")


def test_images_without_times_fail_only_if_measuring_was_asked_for(tmp_path, capfd):
    (tmp_path / "frames").mkdir()
    for index in range(3):
        Image.fromarray(picture(index)).save(tmp_path / "frames" / f"{index}.png")
    (tmp_path / "jobs.csv").write_text("video,box\nframes,80 56 32 32\n")
    run("batch", tmp_path / "jobs.csv")
    assert "Not measured: the tracks have no times" in capfd.readouterr().err
    with pytest.raises(FollowspotError, match="1 failed"):
        run("batch", tmp_path / "jobs.csv", "--scale=0,0,100,0=1m")


@pytest.mark.parametrize(("text", "message"), [("a,b\n", "no header line"), ("video,box\n", "lists no videos")])
def test_a_bad_table(tmp_path, text, message):
    (tmp_path / "jobs.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        run("batch", tmp_path / "jobs.csv")
