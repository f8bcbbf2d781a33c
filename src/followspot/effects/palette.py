"""The targets' colours, on the page and in renders alike."""

from followspot.video import Colour

# None of these is near the page's orange of Unsure, red of Lost, grey of Absent or white of a drawn box.
PALETTE: list[Colour] = [
    (255, 224, 58),
    (64, 200, 255),
    (245, 140, 255),
    (80, 230, 120),
    (169, 155, 255),
    (40, 225, 205),
    (189, 240, 90),
    (107, 156, 255),
]
INK = (16, 18, 24)


def colour_at(place: int) -> Colour:
    return PALETTE[place % len(PALETTE)]


def css_colour_at(place: int) -> str:
    return f"#{bytes(colour_at(place)).hex()}"
