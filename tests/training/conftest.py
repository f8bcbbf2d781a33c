from itertools import chain

import numpy as np
import pytest
import torch
from footage import picture, true_box, write_clip
from PIL import Image

from followspot.datasets import load_sequences, load_stills
from followspot.training.bank import read_bank, write_bank
from followspot.training.creatures import drawn_creatures
from followspot.training.material import from_sequences, from_stills, held_out_sequences


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for name in ("take_1", "take_2", "take_3"):
        (root / name).mkdir()
        write_clip(root / name / "video.mp4", 12)
        np.savetxt(root / name / "groundtruth.txt", [true_box(index) for index in range(12)], delimiter=",")
    (root / "stills").mkdir()
    rows = ["image,x,y,w,h,label,difficult,mask_value"]
    for index in range(6):
        x, y, w, h = true_box(9 * index)
        mask = np.zeros(picture(0).shape[:2], np.uint8)
        mask[y : y + h, x : x + w] = 1
        Image.fromarray(picture(9 * index)).save(root / "stills" / f"{index}.jpg")
        Image.fromarray(mask).save(root / "stills" / f"{index}.png")
        rows.append(f"{index}.jpg,{x},{y},{w},{h},square,0,1")
    (root / "stills" / "boxes.csv").write_text("\n".join(rows))
    return root


@pytest.fixture(scope="module")
def bank(data, tmp_path_factory):
    folder, sequences = tmp_path_factory.mktemp("bank"), load_sequences(data)
    videos = from_sequences([sequences], set(held_out_sequences(sequences)))
    write_bank(folder, chain(videos, from_stills(load_stills(data)), drawn_creatures(4)))
    return read_bank(folder, torch.device("cpu"))
