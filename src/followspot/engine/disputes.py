"""When two passes over one frame differ, at least one is wrong, so neither can be sure."""

from followspot.boxes import iou
from followspot.doubt import SURE
from followspot.targets import Row, State

AGREEMENT = 0.3  # IoU from which two boxes are taken for the same object


def agree(row: Row, other: Row) -> bool:
    return bool(row.box and other.box and iou(row.box, other.box) >= AGREEMENT)


def disputed(row: Row, other: Row) -> Row:
    """`row`, once a pass that lies elsewhere has had its say. One that has lost the target claims nothing."""
    if other.state is not State.TRACKED or row.state is not State.TRACKED:
        return row
    return row._replace(confidence=min(row.confidence / (1 + other.confidence), SURE - 0.01))


class Witness:
    """What the frames beyond a correction were without it. That counts once the two have been on the same object."""

    def __init__(self) -> None:
        self._has_agreed = False

    def checked(self, row: Row, earlier: Row | None) -> Row:
        if earlier is None:
            return row
        if agree(row, earlier):
            self._has_agreed |= earlier.state is not State.LOST and row.state is not State.LOST
            return row
        return disputed(row, earlier) if self._has_agreed else row
