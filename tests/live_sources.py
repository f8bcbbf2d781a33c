"""Cameras' stand-ins: a clip cut into each frame's bytes, and servers on loopback that send them."""

import os
import re
import socket
import struct
import threading
import time
from contextlib import contextmanager, suppress

import av
from footage import picture

RATE = 25
NO_DELAY = {"tune": "zerolatency", "g": "10"}


def encoded(count, format="nut", codec="libx264", draw=picture, rate=RATE):
    """What the muxer writes for each frame."""
    frames = [[]]

    class Collector:
        def write(self, data):
            frames[-1].append(bytes(data))

    with av.open(Collector(), "w", format, container_options={"flush_packets": "1"}) as container:
        stream = container.add_stream(codec, rate, options=NO_DELAY if codec == "libx264" else {})
        stream.codec_context.height, stream.codec_context.width = draw(0).shape[:2]
        for index in range(count):
            frame = av.VideoFrame.from_ndarray(draw(index), "rgb24")
            frame.pts = index
            container.mux(stream.encode(frame))
            frames.append([])
    return [b"".join(parts) for parts in frames[:count]]


def paced(chunks, rate=RATE):
    started = time.monotonic()
    for index, chunk in enumerate(chunks):
        time.sleep(max(0, started + index / rate - time.monotonic()))
        yield chunk


def in_background(work, *arguments):
    def quietly():
        with suppress(OSError):  # the reader has gone
            work(*arguments)

    threading.Thread(target=quietly, daemon=True).start()


def named_pipe(path, chunks):
    def write():
        with path.open("wb", buffering=0) as pipe:
            for chunk in chunks:
                pipe.write(chunk)

    os.mkfifo(path)
    in_background(write)
    return path


@contextmanager
def serving(talk):
    """Yields a port. `talk` gets each connection, which then stays open and silent unless it closes it."""
    connections = []

    def accept():
        while True:
            connections.append(server.accept()[0])
            in_background(talk, connections[-1])

    with socket.create_server(("127.0.0.1", 0)) as server:
        in_background(accept)
        try:
            yield server.getsockname()[1]
        finally:
            for each in server, *connections:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)
                each.close()


def sending(chunks, *, closes=False):
    def talk(connection):
        for chunk in chunks:
            connection.sendall(chunk)
        if closes:
            connection.close()

    return talk


def rtsp_camera(frames, transports):
    """Serves bare H.264 frames within the connection (RFC 2326 and 6184), and lists the transports asked for."""
    description = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"

    def talk(connection):
        lines, request = connection.makefile(newline="\r\n"), ""
        while not request.startswith("PLAY"):
            request = "".join(iter(lines.readline, "\r\n"))
            fields = dict(re.findall(r"(\w+): (.*)\r", request))
            body = description * request.startswith("DESCRIBE")
            reply = f"RTSP/1.0 200 OK\r\nCSeq: {fields['CSeq']}\r\nSession: 1\r\nContent-Length: {len(body)}\r\n"
            if "Transport" in fields:
                transports.append(fields["Transport"])
                reply += f"Transport: {fields['Transport']}\r\n"
            connection.sendall(f"{reply}\r\n{body}".encode())
        sent = 0
        for index, frame in enumerate(frames):
            units = re.split(rb"\x00?\x00\x00\x01", frame)[1:]
            for unit in units:
                header = struct.pack(">BBHII", 0x80, 96 | 128 * (unit is units[-1]), sent, index * 90000 // RATE, 1)
                connection.sendall(struct.pack(">cBH", b"$", 0, len(header + unit)) + header + unit)
                sent += 1

    return talk
