import av
import pytest
from footage import write_clip

from followspot.video.references import is_disposable


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi"])
def test_the_disposable_packets_are_those_that_the_decoder_skips(tmp_path, suffix):
    options = {"g": "20", "x264-params": "bframes=3:b-adapt=0:slices=3:aud=1"}
    with av.open(write_clip(tmp_path / f"clip{suffix}", options=options)) as container:
        stream = container.streams.video[0]
        stream.codec_context.skip_frame = "NONREF"
        packets = [packet for packet in container.demux(stream) if packet.size]
        for number, packet in enumerate(packets):
            packet.pts = number
        needed = [packet.pts for packet in packets if not is_disposable(packet, stream.codec_context.extradata)]
        decoded = [picture.pts for packet in [*packets, None] for picture in stream.decode(packet)]
    assert needed == sorted(decoded) and len(needed) < 30


@pytest.mark.parametrize("extradata", [None, b"\x01", b"\x01\x64\x00\x1f\xff"])
def test_a_spoilt_packet_is_left_to_the_decoder(extradata):
    assert not is_disposable(av.Packet(b"\x00\x00\x09\x00\x01\x02"), extradata)
