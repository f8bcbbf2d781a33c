import pickle
import zipfile

import numpy as np
import pytest
from evaluation.samples import path_of, picture, write_images, write_lines, write_otb, write_sequence, write_vot
from numpy.testing import assert_array_equal
from PIL import Image

from followspot.datasets import load_sequences, load_stills, select
from followspot.datasets.regions import read_regions
from followspot.errors import InputError

BOXES = path_of(4)
CLEAN = "1.5,2,3,4\n5,6,7,8\n"


def touch_images(folder, numbers, pattern="{:04}.jpg"):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        (folder / pattern.format(number)).touch()


def voc_xml(path, *objects):
    path.parent.mkdir(parents=True, exist_ok=True)
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    items = (f"<object>{tags}{box.format(*corners)}</object>" for tags, corners in objects)
    path.write_text(f"<annotation>{''.join(items)}</annotation>")


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", separator) for separator in ("\t", " ", "   ", ", ", ";")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\r\r\n", " \n", ",\n")),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN + "\n \n",
        CLEAN.strip(),
        "1.5\t2,3 4\n5,6,7,8",
        "1,5;2;3;4\n5,0;6,0;7;8\n",
        '"1,5","2,0",3,4\n5,6,7,8\n',
    ],
)
def test_box_files_read_alike_however_they_were_saved(tmp_path, text):
    (tmp_path / "boxes.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert read_regions(tmp_path / "boxes.txt").boxes.tolist() == [[1.5, 2, 3, 4], [5, 6, 7, 8]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"1,2,3,4\n\n1,2,,4\n", "line 3: expected x,y,w,h"),
        (b"1.2.3,2,3.4,4.5\n", "line 1: expected x,y,w,h"),
        (b"1-2,2,3,4\n", "line 1: expected x,y,w,h"),
        (b"1,2,3,4\n1,2,3\n", "line 2: expected x,y,w,h"),
        (b"x,y,w,h\n1,2,3,4\n", "line 1: expected x,y,w,h"),
        (b"1,2,3,4\n1,2,inf,4\n", "line 2: .*inf"),
        (b"1,100;2,200;3;4\n", "line 1: .*1,100 could be thousands"),
        (b"1,5;2,5;3,5;4,5\n", "decimal commas"),
        (b"1,5\t2,5\t3,5\t4,5\n", "decimal commas"),
        (b'"1,5","2,5","3,5","4,5"\n', "decimal commas"),
    ],
)
def test_bad_box_files_name_the_file_and_the_cause(tmp_path, data, cause):
    (tmp_path / "boxes.txt").write_bytes(data)
    with pytest.raises(InputError, match=f"boxes.txt.*{cause}"):
        read_regions(tmp_path / "boxes.txt")


@pytest.mark.parametrize(
    "forms", [[".0f"], [".2f"], [".3f"], [".14f"], [".2f", ".0f"], [".1f", ".3f"], [".2e"], [".17g"]]
)
def test_numbers_are_read_exactly(tmp_path, forms):
    random = np.random.default_rng(0)
    words = [[format(value, random.choice(forms)) for value in row] for row in random.normal(0, 300, (200, 4))]
    (tmp_path / "boxes.txt").write_text("\n".join(map(",".join, words)))
    assert read_regions(tmp_path / "boxes.txt").boxes.tolist() == [list(map(float, row)) for row in words]


def test_nested_folders_with_one_name_stay_apart(tmp_path):
    for folder in ("a/car", "b/car", "b/deep/dog"):
        write_sequence(tmp_path / folder, BOXES)
    (tmp_path / "b" / "circle").symlink_to(tmp_path)
    sequences = load_sequences(tmp_path)
    assert [each.name for each in sequences] == ["a/car", "b/car", "dog"]
    assert [each.name for each in select(sequences, ["deep", "a/*"])] == ["a/car", "dog"]
    with pytest.raises(InputError, match="no sequence or set matches 'cat'"):
        select(sequences, ["cat"])


def test_a_sequence_pickles_and_runs_backwards_from_its_last_label(tmp_path):
    boxes = path_of(5)
    boxes[-1] = np.nan
    write_sequence(tmp_path, boxes)
    sequence = pickle.loads(pickle.dumps(load_sequences(tmp_path)[0].backwards()))
    assert_array_equal(sequence.boxes, boxes[3::-1])
    assert_array_equal([frame[:, :] for frame in sequence.frames(1)], [picture(box) for box in boxes[2::-1]])


def test_finding_nothing_is_an_error_unless_allowed(tmp_path):
    for load in (load_sequences, load_stills):
        assert load(tmp_path, allow_none=True) == []
        with pytest.raises(InputError, match="holds no"):
            load(tmp_path)


def test_a_missing_frame_or_line_is_named(tmp_path):
    write_sequence(tmp_path, BOXES)
    write_lines(tmp_path / "groundtruth.txt", BOXES[:3])
    with pytest.raises(InputError, match=r"groundtruth.txt has boxes for 3 frames, but .* has 4"):
        load_sequences(tmp_path)[0].frames()
    (tmp_path / "00000002.png").unlink()
    write_lines(tmp_path / "groundtruth.txt", BOXES)
    with pytest.raises(InputError, match=r"00000002.png is missing"):
        load_sequences(tmp_path)[0].frames()


def test_otb(tmp_path):
    write_otb(tmp_path / "Mine", BOXES)
    touch_images(tmp_path / "David" / "img", range(1, 771))
    write_lines(tmp_path / "David" / "groundtruth_rect.txt", path_of(471))
    for name, files in {"Jogging": (BOXES, BOXES + 1), "Human4": ([], BOXES)}.items():
        for number, rows in enumerate(files, 1):
            write_lines(tmp_path / name / f"groundtruth_rect.{number}.txt", rows)
    found = {each.name: each for each in load_sequences(tmp_path)}
    assert list(found) == ["David", "Human4", "Jogging.1", "Jogging.2", "Mine"]
    assert_array_equal(found["Mine"].boxes, BOXES)
    assert [file.name for file in found["David"].footage.files()[::470]] == ["0300.jpg", "0770.jpg"]
    assert "MB" in found["David"].attributes
    assert found["David"].sets == ("otb2013", "otb50", "otb100")
    assert not found["Human4"].attributes  # the name alone is not enough


def test_vot_tags_may_stop_early(tmp_path):
    write_vot(tmp_path, BOXES)
    write_lines(tmp_path / "size_change.label", [1])
    (sequence,) = load_sequences(tmp_path)
    assert_array_equal(sequence.boxes, BOXES)
    assert sequence.polygons.shape == (4, 8)
    assert {name: flags.tolist() for name, flags in sequence.tags.items()} == {
        "occlusion": [0, 1, 0, 1],
        "size_change": [1, 0, 0, 0],
    }


def test_lasot_and_got10k_mark_absence(tmp_path):
    lasot, val, test = (
        tmp_path / "lasot/cat/cat-1",
        tmp_path / "got/val/GOT-10k_Val_1",
        tmp_path / "got/test/GOT-10k_Test_1",
    )
    write_images(lasot / "img", BOXES)
    write_lines(lasot / "groundtruth.txt", BOXES + np.array([1, 1, 0, 0]))
    (lasot / "full_occlusion.txt").write_text("0,1,0,0")
    (lasot / "out_of_view.txt").write_text("0,0,1,0")
    (tmp_path / "lasot/testing_set.txt").write_text("cat-1\n")
    write_sequence(val, BOXES)
    write_lines(val / "cover.label", [8, 8, 0, 3])
    write_images(test, BOXES, "{:08}.jpg")
    write_lines(test / "groundtruth.txt", BOXES[:1])
    sequences = load_sequences(tmp_path)
    assert [each.visible.tolist() for each in sequences] == [[1, 0, 0, 0], [1, 1, 0, 1], [1, 0, 0, 1]]
    assert all(each.boxes[0].tolist() == BOXES[0].tolist() and len(list(each.frames())) == 4 for each in sequences)
    assert [each.name for each in select(sequences, ["test"])] == ["GOT-10k_Test_1", "cat-1"]


@pytest.mark.parametrize(("version", "first", "last"), [("UAV123", 577, 1261), ("UAV123_10fps", 193, 421)])
def test_uav123_parts_start_inside_their_footage(tmp_path, version, first, last):
    touch_images(tmp_path / "data_seq" / version / "truck4", range(1, last + 1), "{:06}.jpg")
    write_lines(tmp_path / "anno" / version / "truck4_2.txt", path_of(last - first + 1))
    write_lines(tmp_path / "anno" / "UAV20L" / "truck4.txt", path_of(last))
    (sequence,) = load_sequences(tmp_path)
    assert sequence.footage.files()[0].name == f"{first:06}.jpg"
    assert len(load_sequences(tmp_path / "anno" / "UAV20L")[0].footage.files()) == last


def test_alov_labels_some_frames(tmp_path):
    touch_images(tmp_path / "imagedata++/01-Light/clip", range(1, 12), "{:08}.jpg")
    corners = [31, 11, 21, 11, 21, 16, 31, 16]
    write_lines(tmp_path / "alov300++_rectangleAnnotation_full/01-Light/clip.ann", [[2, *corners], [7, *corners]], " ")
    (sequence,) = load_sequences(tmp_path)
    assert sequence.visible.tolist() == [1, 0, 0, 0, 0, 1]
    assert sequence.boxes[0].tolist() == [20, 10, 10, 5]
    assert sequence.footage.files()[0].name == "00000002.jpg"


def test_imagenet_vid_gives_a_sequence_for_each_track(tmp_path):
    touch_images(tmp_path / "Data/VID/train/part/clip", range(3), "{:06}.JPEG")
    for frame, tracks in enumerate(["0", "1", "01"]):
        objects = [(f"<trackid>{track}</trackid>", (0, 10, 19, 39)) for track in tracks]
        voc_xml(tmp_path / f"Annotations/VID/train/part/clip/{frame:06}.xml", *objects)
    first, second = load_sequences(tmp_path)
    assert (first.name, first.visible.tolist(), first.boxes[0].tolist()) == ("clip.0", [1, 0, 1], [0, 10, 20, 30])
    assert [file.name for file in second.footage.files()] == ["000001.JPEG", "000002.JPEG"]


def test_stills_zipped_unzipped_and_voc(tmp_path):
    loose, voc = tmp_path / "loose", tmp_path / "more" / "VOC2012"
    write_images(loose, BOXES[:2], "{}.webp")
    mask = Image.fromarray(np.full((96, 128), 2, np.uint8))
    mask.save(loose / "1.png")
    header = "image,x,y,w,h,label,difficult,mask_value\n"
    (loose / "boxes.csv").write_text(f"\ufeff{header}1.webp,1,2,3,4,cat,1,2\n2.webp,1,2,3,4,dog,0,\n", "utf-8")
    with zipfile.ZipFile(tmp_path / "stills.zip", "w") as archive:
        for file in loose.iterdir():
            archive.write(file, f"inner/{file.name}")
    write_images(voc / "JPEGImages", BOXES[:1], "{}.jpg")
    voc_xml(voc / "Annotations/1.xml", ("<name>cat</name><difficult>1</difficult>", (2, 3, 4, 6)))
    stills = pickle.loads(pickle.dumps(load_stills(tmp_path)))
    masked, unmasked = ((1, 2, 3, 4), "cat", True, 2), ((1, 2, 3, 4), "dog", False, None)
    assert [still.objects[0] for still in stills] == [masked, unmasked, masked, unmasked, (*masked[:3], None)]
    assert all(still.image().shape == (96, 128, 3) for still in stills)
    assert [None if still.mask() is None else still.mask().max() for still in stills] == [2, None, 2, None, None]


def test_real_layouts(shared_data):
    sequences = load_sequences(shared_data / "layouts")
    assert {each.name: (each.benchmark, each.boxes[0].tolist(), len(list(each.frames()))) for each in sequences} == {
        "dog": ("davis", [151, 11, 361, 294], 2),
        "Gull1": ("otb", [164, 639, 77, 55], 2),
        "football": ("got10k", [614, 353, 10, 24], 2),
        "building5": ("uav123", [529, 524, 22, 62], 2),
        "bicycle": ("vot", [154, 94, 18, 48], 2),
        "book": ("vot", [199, 49, 88, 64], 2),
    }
    assert len(load_sequences(shared_data / "eval")) == 44
