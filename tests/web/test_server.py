import base64
import datetime
import json
import socket
import time
from dataclasses import replace

import cv2
import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from sonocue.errors import InputError
from sonocue.exam.clip import Clip
from sonocue.exam.record import Problem, SavedView, Stage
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
        ('{"do": "side"}', 1008),
        ('{"do": "side", "side": "middle"}', 1008),
        ('{"do": "pick", "side": "left", "view": "aorta"}', 1008),
        ('{"do": "begin", "date": "2027-02-30"}', 1008),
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
    assert policy.pop("img-src") == "'self' data:"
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


def give_picture(station, seed=0):
    image = np.random.default_rng(seed).integers(0, 256, (40, 30), np.uint8)
    exam = station.showing.exam
    first = replace(exam.results[0], clip=Clip((image,), (30.0, 40.0), 0))
    station.show(exam=replace(exam, results=(first, *exam.results[1:])))
    return image


def save(client, station, view="sax_cca", **options):
    body = {"exam": station.showing.exam.id, "side": "left", "view": view}
    return client.post("/saved", json=body, **options)


def first_result(url):
    with open_live(url) as live:
        return read(live)["exam"]["results"][0]


def test_commands_reach_the_loop_in_the_order_sent(url, station):
    sent = [("begin", "2027-01-07"), ("side", "left"), ("next",), ("pick", "left", "lax_ica")]
    with open_live(url) as live:
        for do, *values in sent:
            fields = dict(
                zip(["date"] if do == "begin" else ["side", "view"], values, strict=False)
            )
            live.send(json.dumps({"do": do, **fields}))
        assert station.wait_for(*sent[-1]) == sent[:-1]


def test_a_problem_has_a_headline_of_its_own_until_a_pause_outranks_it(url, station):
    exam = replace(station.showing.exam, stage=Stage.PLACE, problem=Problem.MIRRORED)
    with open_live(url) as live:
        station.show(exam=exam, advice=Advice(State.FAULT))
        assert (read(live)["words"], read(live)["paused"]) == ("Picture looks mirrored", False)
        station.show(advice=Advice(State.PAUSED))
        assert (read(live)["words"], read(live)["paused"]) == ("Guidance paused", True)


def test_a_picture_is_lossless_and_its_address_changes_with_it(url, client, station):
    image, address = give_picture(station), first_result(url)["picture"]
    served = np.frombuffer(client.get(address).content, np.uint8)
    np.testing.assert_array_equal(cv2.imdecode(served, cv2.IMREAD_UNCHANGED), image)
    assert first_result(url)["picture"] == address
    give_picture(station, seed=1)
    assert first_result(url)["picture"] != address
    assert client.get(address).status_code == 404


def test_nothing_of_an_exam_is_cached_or_served_once_it_is_gone(url, client, station):
    give_picture(station)
    exam = station.showing.exam
    paths = [f"/exam/{exam.id}/summary.{kind}" for kind in ("json", "html", "zip")]
    paths.append(first_result(url)["picture"])
    for showing, status in ((exam, 200), (replace(exam, id="another"), 404), (None, 404)):
        station.show(exam=showing)
        answers = {(r.status_code, r.headers["cache-control"]) for r in map(client.get, paths)}
        assert answers == {(status, "no-store")}


def test_the_printable_page_draws_its_pictures_at_their_true_shape(url, station, browser):
    give_picture(station)
    exam = station.showing.exam
    wide = replace(exam.results[0], clip=replace(exam.results[0].clip, size_mm=(50.0, 25.0)))
    station.show(exam=replace(exam, results=(wide,)))
    with browser.new_page() as page:
        page.goto(f"{url}/exam/{exam.id}/summary.html")
        box = page.locator("img").bounding_box()
        assert (
            page.locator("img").evaluate("image => image.naturalWidth / image.naturalHeight") == 2
        )
    assert box["width"] / box["height"] == pytest.approx(2, abs=0.02)


def test_a_saved_view_is_listed_without_its_code_and_can_be_deleted(url, client, station):
    give_picture(station)
    code = save(client, station).json()["code"]
    assert save(client, station).json()["code"] == first_result(url)["code"] == code
    listing = client.get("/saved")
    (entry,) = listing.json()
    assert (entry["hint"], entry["date"], entry["damaged"]) == (
        f"{code[:2]}..",
        "2027-01-07",
        False,
    )
    assert not {code, code.replace("-", "")} & set(listing.text.upper().split('"'))
    assert [client.delete(f"/saved/{entry['id']}").status_code for _ in "12"] == [204, 404]
    assert first_result(url)["code"] is None
    assert client.post("/saved/lookup", json={"code": code}).status_code == 404


def test_a_view_with_no_picture_cannot_be_saved(client, station):
    assert "reach it first" in save(client, station, "sax_bulb").json()["detail"]


def test_a_return_starts_only_once_side_view_and_date_are_confirmed(client, station):
    image, code = give_picture(station), save(client, station).json()["code"]
    found = client.post("/saved/lookup", json={"code": code}).json()
    assert found.pop("title") == "CCA, short axis"
    body = {"code": code, "today": "2027-06-01", **found}
    for wrong in ({"side": "right"}, {"view": "sax_bulb"}, {"date": "2027-01-08"}):
        assert client.post("/saved/return", json=body | wrong).status_code == 400
    assert station.calls.empty()
    assert client.post("/saved/return", json=body).status_code == 204
    (request,) = station.calls.get_nowait()
    assert request.today == datetime.date(2027, 6, 1)
    np.testing.assert_array_equal(request.saved.clip.image, image)


@pytest.mark.parametrize(
    ("side", "view", "can_return", "cause"),
    [
        ("middle", "sax_cca", True, "on the middle side"),
        ("left", "aorta", True, "has no “Title”"),
        ("left", "sax_cca", False, "cannot return"),
    ],
)
def test_a_view_that_the_bundle_cannot_reach_is_refused(
    client, station, side, view, can_return, cause
):
    clip, date = Clip((np.zeros((20, 20), np.uint8),), (30.0, 40.0), 0), "2027-01-07"
    code = station.saved.save(SavedView(side, view, "Title", datetime.date(2027, 1, 7), clip))
    station.can_return = can_return
    body = {"code": code, "side": side, "view": view, "date": date, "today": date}
    assert cause in client.post("/saved/return", json=body).json()["detail"]
    assert station.calls.empty()


def test_a_store_with_no_room_answers_507(client, station, monkeypatch):
    give_picture(station)
    monkeypatch.setattr("sonocue.exam.saved.MOST_VIEWS", 0)
    answer = save(client, station)
    assert (answer.status_code, "delete some" in answer.json()["detail"]) == (507, True)


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://other.test"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_other_sites_can_neither_save_nor_delete(client, station, headers):
    give_picture(station)
    assert save(client, station, headers=headers).status_code == 403
    assert station.saved.entries() == []
    save(client, station)
    (entry,) = station.saved.entries()
    assert client.delete(f"/saved/{entry.id}", headers=headers).status_code == 403
    assert station.saved.entries() == [entry]


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (b"{", 422),
        (b'{"code": 7}', 422),
        (b'{"code": "../../x"}', 400),
        pytest.param(b" " * 2000, 413, id="oversized"),
        pytest.param([b'{"code": "7K2M9QXD"}'], 413, id="chunked"),
    ],
)
def test_a_bad_body_gets_one_sentence(client, station, content, status):
    headers = {"Content-Type": "application/json"}
    answer = client.post("/saved/lookup", content=content, headers=headers)
    assert (answer.status_code, answer.json()["detail"][-1]) == (status, ".")
