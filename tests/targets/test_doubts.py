from followspot import Box, Row, State
from followspot.targets import Tracks
from followspot.targets.doubts import describe_doubts


def test_lost_and_unsure_frames_are_named_and_sure_targets_are_not():
    marks = [(1, "given"), (0.7, "tracked"), (0.69, "tracked"), (0.9, "lost"), (0.9, "tracked"), (0.1, "tracked")]
    rows = [Row(n, None, "a", Box(0, 0, 9, 9), score, State(state)) for n, (score, state) in enumerate(marks)]
    tracks = Tracks.from_rows([*rows, rows[0]._replace(id="b")])
    assert describe_doubts(tracks) == ["Check target 'a': it is doubtful on frames 2-3, 5"]
