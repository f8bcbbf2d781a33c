"""Videos of other benchmarks that are also in OTB, which both papers keep out of training."""

from followspot.datasets.sequence import Sequence

# FFTNet's authors do not name theirs. These are SINT's (Tao et al., 2016), and one more that other trackers leave out.
_ALOV = {
    "01-Light": (7, 15, 16, 21),
    "02-SurfaceCover": (12,),
    "06-MotionSmoothness": (16, 19),
    "08-Clutter": (11,),
    "09-Confusion": (1, 28),
    "11-Occlusion": (10, 24, 25),
}
# What MDNet, whose videos RankingT uses, leaves out of VOT2013 to 2015 as OTB's. Later years reuse these names.
_VOT = """basketball bolt bolt1 bolt2 car car1 car2 david diving face girl gymnastics iceskater2 jogging jump matrix
motocross motocross1 pedestrian1 pedestrian2 shaking singer singer1 singer2 skating soccer1 tiger trellis woman"""
_IN_OTB = {
    "alov": {f"{group}_video{number:05}" for group, numbers in _ALOV.items() for number in numbers},
    "vot": set(_VOT.split()),
}


def overlaps_otb(sequence: Sequence) -> bool:
    return sequence.name.rpartition("/")[2] in _IN_OTB.get(sequence.benchmark, ())
