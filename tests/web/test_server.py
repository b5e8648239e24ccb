import base64
import json
import socket
import time

import cv2
import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from sonocue.errors import InputError
from sonocue.guidance.cues import Advice, Axis, Cue, State
from sonocue.web.app import create_app
from sonocue.web.server import serve


@pytest.fixture(scope="module")
def client(url):
    with httpx.Client(base_url=url, trust_env=False) as client:
        yield client


def open_live(url, host=None, **options):
    """Always connects to the test's own server, whatever name the handshake gives."""
    address = httpx.URL(url)
    connection = socket.create_connection((address.host, address.port))
    return connect(f"ws://{host or address.host}:{address.port}/live", sock=connection, **options)


def read(live):
    live.send('{"do": "read"}')
    return json.loads(live.recv(timeout=15))


def steer(**changes):
    return json.dumps({"do": "steer", "move": {"axis": "fan", "sign": -1, "size": 3, **changes}})


def test_a_reading_carries_the_picture_with_its_cue(url, station):
    station.show(advice=Advice(State.GUIDING, Cue(Axis.ROCK, 1, 2)))
    with open_live(url) as live:
        reading = read(live)
    assert reading["state"] == "guiding"
    assert reading["cue"] == {"axis": "rock", "sign": 1, "size": 2}
    assert reading["words"] == "Lean the cable end away from the marker"
    jpeg = np.frombuffer(base64.b64decode(reading["jpeg"]), np.uint8)
    assert cv2.absdiff(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), station.showing.image).max() < 8


def test_a_stalled_page_costs_nothing_and_wakes_to_the_present(url, station):
    with open_live(url) as stalled, open_live(url) as other:
        read(stalled)
        for _ in range(5):
            read(other)
        assert station.reads == 6
        station.show(side="right")
        assert read(stalled)["side"] == "right"


def test_a_greedy_page_is_held_to_the_frame_rate(url, station):
    with open_live(url) as live:
        began = time.monotonic()
        for _ in range(7):
            read(live)
        assert time.monotonic() - began > 5 / 30


def test_only_the_first_move_takes_the_probe(url, station):
    with open_live(url) as live:
        for command in ('{"do": "steer", "move": null}', steer(), steer(size=1)):
            live.send(command)
        earlier = station.wait_for("steer", Cue(Axis.FAN, -1, 1))
    assert earlier == [("steer", None), ("take_over", True), ("steer", Cue(Axis.FAN, -1, 3))]


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("not json", 1008),
        (b'{"do": "read"}', 1008),
        ('{"do": "dance"}', 1008),
        ('{"do": "start"}', 1008),
        ('{"do": "start", "side": "middle"}', 1008),
        ('{"do": "take_over", "manual": "yes"}', 1008),
        (steer(axis="press"), 1008),
        (steer(sign=0), 1008),
        (steer(size=4), 1008),
        (steer(force=1), 1008),
        pytest.param(steer() + " " * 1000, 1009, id="oversized"),
    ],
)
def test_a_bad_command_closes_the_socket_and_does_nothing(url, station, message, code):
    with open_live(url) as live:
        live.send(message)
        with pytest.raises(ConnectionClosed) as closed:
            live.recv(timeout=15)
    assert closed.value.rcvd.code == code
    assert station.calls.empty()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_sites_cannot_fetch_the_page(client, headers):
    assert client.get("/", headers=headers).status_code == 403


@pytest.mark.parametrize("options", [{"host": "other.test"}, {"origin": "http://other.test"}])
def test_other_sites_cannot_open_the_socket(url, options):
    with pytest.raises(InvalidStatus, match="403"), open_live(url, **options):
        pass


def test_the_page_answers_to_localhost_under_a_strict_policy(client):
    response = client.get("/", headers={"Host": "localhost:80", "Origin": "http://localhost:80"})
    assert response.status_code == 200
    policy = dict(
        rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; ")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}


@pytest.mark.parametrize("path", ["/docs", "/redoc", "/openapi.json"])
def test_there_are_no_generated_docs(client, path):
    assert client.get(path).status_code == 404


def test_a_port_in_use_is_explained_in_one_line(url, station):
    port = httpx.URL(url).port
    refusal = pytest.raises(InputError, match=rf"^Port {port} is already in use: .*--port.*$")
    with refusal, serve(create_app(station), port):
        pass


@pytest.mark.parametrize("port", [-1, 65536])
def test_an_impossible_port_is_explained(station, port):
    with pytest.raises(InputError, match="between 0 and 65535"), serve(create_app(station), port):
        pass
