"""Every route, against every caller who should not reach it."""

import re

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from sonocue.setup import session

ROLES = [None, "operator", "maintainer", "technician"]
# Written out, and not read from the routes. A route that is not here is the technician's.
NEEDS = {
    None: ["GET /api/box", "POST /api/claim", "POST /api/session", "POST /api/pair"],
    "operator": [
        "GET /api/health",
        "GET /exam/{exam_id}/pictures/{name}.png",
        *(f"GET /exam/{{exam_id}}/summary.{kind}" for kind in ("json", "html", "zip")),
        *("GET /saved", "POST /saved", "DELETE /saved/{saved_id}"),
        *("POST /saved/lookup", "POST /saved/return"),
    ],
    "maintainer": [
        *("DELETE /api/session", "PUT /api/password", "GET /api/support", "GET /api/openapi.json"),
        *("GET /api/models", "PUT /api/models/staged", "DELETE /api/models/staged"),
        *("PUT /api/models/active", "GET /api/keys"),
    ],
}


def routes(client):
    paths = client.get("/api/openapi.json").json()["paths"]
    return [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]


def test_each_route_refuses_each_lesser_role_and_admits_its_own(box):
    clients = {role: box.client(role) for role in ROLES}
    listed = routes(clients["technician"])
    needs = {route: role for role, named in NEEDS.items() for route in named}
    assert len(listed) > 50
    assert needs.keys() <= set(listed)

    def status(role, route):
        method, path = re.sub(r"{\w+}", "0", route).split()
        return clients[role].request(method, path, json={} if method != "GET" else None).status_code

    for route in sorted(listed, key="DELETE /api/session".__eq__):
        rank = ROLES.index(needs.get(route, "technician"))
        assert [status(role, route) for role in ROLES[:rank]] == [401, 403, 403][:rank], route
        if "/api/setup/" not in route:  # each of those would wait on the scanner
            assert status(ROLES[rank], route) not in (401, 403), route


def test_loopback_is_an_operator_and_no_more(box):
    local = box.client()
    local.base_url = box.local_url
    assert [local.get(path).status_code for path in ("/", "/api/health")] == [200, 200]
    assert [local.get(path).status_code for path in ("/api/models", "/api/setup")] == [403, 403]


def test_the_page_and_its_socket_need_a_paired_tablet_for_as_long_as_they_last(box):
    def open_live(**options):
        return connect(
            f"{box.url.replace('http', 'ws')}/live", ssl=box.trust, proxy=None, **options
        )

    assert box.client().get("/").headers["location"] == "/manage/#pair"
    with pytest.raises(InvalidStatus, match="401"), open_live():
        pass
    tablet, technician = box.client("operator"), box.client("technician")
    cookie = tablet.get("/").headers["set-cookie"]
    assert {"HttpOnly", "Secure", "SameSite=strict"} <= set(cookie.split("; "))
    paired = {"Cookie": cookie.split(";")[0]}
    with pytest.raises(InvalidStatus, match="403"):
        open_live(additional_headers=paired, origin="https://other.test").close()
    with open_live(additional_headers=paired, origin=box.url) as live:
        live.send('{"do": "read"}')
        assert "standby" in live.recv(30)
        technician.delete(f"/api/tablets/{technician.get('/api/tablets').json()[0]['id']}")
        live.send('{"do": "read"}')
        with pytest.raises(ConnectionClosed):
            live.recv(30)


def test_another_site_is_refused_even_with_a_token(box):
    technician = box.client("technician")
    for headers in ({"Origin": "https://other.test"}, {"Sec-Fetch-Site": "same-site"}):
        assert technician.post("/api/tablets/code", headers=headers).status_code == 403
    assert technician.post("/api/tablets/code", headers={"Origin": box.url}).status_code == 200


def test_no_request_that_schemathesis_makes_is_a_server_error(box, monkeypatch, pytestconfig):
    monkeypatch.setattr(session, "SAMPLE_S", 0.05)
    technician = box.set_up()
    schema = schemathesis.openapi.from_dict(technician.get("/api/openapi.json").json())
    monkeypatch.setattr("sonocue.device.throttle._ONE_ADDRESS", (10**6, 1.0))
    monkeypatch.setattr("sonocue.device.throttle._WHOLE_BOX", (10**6, 1.0))
    operations = sorted(
        (found.ok() for found in schema.get_all_operations()),
        key=lambda operation: operation.label == "DELETE /api/session",
    )
    token, answers = {"Authorization": technician.headers["Authorization"]}, set()
    for operation in operations:
        technician.put("/api/setup").raise_for_status()
        if operation.label.startswith("PUT /api/setup/draft/"):  # give the drags something to move
            technician.put("/api/setup/draft/marker", json={"side": "left"})
            technician.post("/api/setup/draft/depths", json={"width_mm": 38, "depth_mm": 40})
            technician.post("/api/setup/draft/modes/frozen")
        valid, invalid = (
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        )

        @settings(
            max_examples=pytestconfig.getoption("api_examples"),
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(valid | invalid)
        def answered(case):
            answer = case.call(base_url=box.local_url, headers=token, proxies={"all": None})
            answers.add(answer.status_code)
            case.validate_response(answer, checks=[not_a_server_error])

        answered()
    assert {200, 204, 400, 404, 422} <= answers
