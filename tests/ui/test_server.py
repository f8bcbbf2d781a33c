"""The command and its guard, over real sockets."""

import asyncio
import http.client
import json
import shutil
import socket
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from chromium import served
from footage import run
from starlette.responses import PlainTextResponse

from followspot import InputError
from followspot.ui.guard import Guard


@pytest.fixture(scope="module")
def site(original_clip, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with served(home, shutil.copy(original_clip, home)) as (_, address):
        yield urlsplit(address), home


def ask(address, path, body=None, **headers):
    with closing(http.client.HTTPConnection(address.hostname, address.port)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def test_only_the_printed_address_opens_the_page(site):
    address, _ = site
    assert address.hostname == "127.0.0.1"
    status, page, headers = ask(address, address.path)
    assert status == 200 and b"<title>followspot" in page
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert ask(address, address.path, Host="localhost:9000", Origin="http://localhost:9000")[0] == 200  # a tunnel
    for path in "/", "/api/state", "/main.js", "/wrong/api/state", address.path[:-2] + "/", "/%C3%A9/":
        assert ask(address, path)[0] == 403


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.test"},
        {"Host": "127.0.0.1.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_foreign_hosts_and_origins_are_refused_even_with_the_token(site, header):
    address, _ = site
    assert ask(address, f"{address.path}api/state", **header)[0] == 403
    assert ask(address, f"{address.path}api/command", '{"do": "cancel_opening"}', **header)[0] == 403


def test_files_that_were_not_opened_are_not_served(site):
    address, _ = site
    for path in "clip.mp4", "../guard.py", "..%2Fguard.py", "api/exports/clip.mp4", "api/exports/..%2F..%2Fclip.mp4":
        assert ask(address, address.path + path)[0] == 404


def test_the_browsers_ticket_works_once():
    guard, sent = Guard(PlainTextResponse("page")), []

    async def send(message):
        sent.append(message.get("status"))

    scope = {"type": "http", "path": f"/{guard.ticket}", "headers": [(b"host", b"127.0.0.1:1")]}
    for _ in range(2):
        asyncio.run(guard(scope, None, send))
    assert [*filter(None, sent)] == [307, 403]


@pytest.mark.parametrize(
    "body", ["", "[1]", "{}", '{"do": "nope"}', '{"do": "open"}', '{"do": "undo", "project": "old"}']
)
def test_a_malformed_command_gets_a_message(site, body):
    address, _ = site
    status, answer, _ = ask(address, f"{address.path}api/command", body)
    assert status == 400 and json.loads(answer)["error"]


def test_an_upload_stays_in_its_folder_and_replaces_nothing(site, original_clip):
    address, home = site
    clip = original_clip.read_bytes()
    for content in clip, clip + b"\0" * 8, clip + b"\0" * 8, clip + b"\0" * 16:  # the first is known, as clip.mp4
        assert ask(address, f"{address.path}api/upload?name=../up.mp4", content)[0] == 200
    status, answer, _ = ask(address, f"{address.path}api/upload?name=notes.mp4", b"words")
    assert status == 400 and json.loads(answer)["error"].startswith("cannot read “notes.mp4”")
    assert sorted(file.name for file in (home / "followspot-projects").iterdir()) == ["up-2.mp4", "up.mp4"]


def test_a_bad_start_is_one_line(clip, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        run("ui", tmp_path / "missing.mp4", "--no-browser")
    with pytest.raises(InputError, match="cannot read camera:none"):
        run("ui", "camera:none", "--no-browser")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="it is in use"):
        run("ui", clip, "--no-browser", "--port", taken.getsockname()[1])
    (project := tmp_path / "clip.mp4.followspot.json").write_text("{")
    with pytest.raises(InputError, match="not valid JSON"):
        run("ui", clip, "--no-browser")
    assert project.read_text() == "{"


def test_track_without_a_box_points_to_the_page(clip):
    with pytest.raises(InputError, match=r"followspot ui '.*/my clip\.mp4'$"):
        run("track", clip.rename(clip.with_name("my clip.mp4")))
