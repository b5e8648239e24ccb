"""Model updates on a box that is guiding. tests/bundle has each reason for a refusal."""

import errno
import socket
import threading

import httpx
import pytest

from sonocue.bundle.trial import Verdict
from sonocue.screen import reasons


@pytest.fixture
def technician(box, public_key):
    technician = box.set_up()
    technician.post("/api/keys", json={"name": "lab", "key": public_key}).raise_for_status()
    return technician


def upload(client, data):
    return client.put("/api/models/staged", content=data)


def test_a_model_waits_for_the_exam_to_end_and_is_replaced_if_it_fails_at_start(
    box, technician, signed, until
):
    page, maintainer = box.page(), box.client("maintainer")
    page.send("begin", date="2027-01-07")
    until(lambda: page.read()["exam"])
    exam = page.read()["exam"]["id"]
    staged = upload(maintainer, signed(7, simulated=False).read_bytes()).json()["staged"]
    assert "Serial number 7" in staged["card_html"]
    maintainer.put("/api/models/active", json={"id": staged["id"]})
    until(lambda: page.read()["jpeg"])
    assert maintainer.get("/api/models").json()["running"] == "demo"
    assert (page.read()["exam"]["id"], page.read()["simulated_model"]) == (exam, True)

    page.send("begin", date="2027-01-07")  # which must not run on the old model
    until(lambda: maintainer.get("/api/models").json()["running"] == staged["id"])
    until(lambda: (now := page.read())["jpeg"] and not now["simulated_model"])

    box.stop()
    next(box.state.glob("bundles/*/encoder.onnx")).write_bytes(b"worn out")
    box.start()
    models = box.client("maintainer").get("/api/models").json()
    assert (models["running"], "went back" in models["notice"]) == ("demo", True)
    page = box.page()
    until(lambda: page.read()["jpeg"])


def test_refused_uploads_leave_the_box_guiding_and_its_disk_as_it_was(
    box, technician, signed, until
):
    data, address = signed(7).read_bytes(), httpx.URL(box.local_url)

    def start_upload(length):
        sender = socket.create_connection((address.host, address.port))
        head = f"PUT /api/models/staged HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
        token = f"Authorization: {technician.headers['Authorization']}\r\n\r\n"
        sender.sendall((head + token).encode() + data[:1000])
        return sender

    with start_upload(1 << 40) as sender:
        assert b" 413 " in sender.recv(1000)
    with start_upload(len(data)):
        until(lambda: technician.get("/api/models").json()["receiving"])
        assert "Another upload" in upload(technician, data).json()["detail"]
    until(lambda: not technician.get("/api/models").json()["receiving"])
    assert "stopped after 1,000 of" in technician.get("/api/audit").json()[0]["action"]
    technician.delete(f"/api/keys/{technician.get('/api/keys').json()[0]['id']}")
    assert "not enrolled" in upload(technician, data).json()["detail"]
    assert list((box.state / "bundles").iterdir()) == []
    page = box.page()
    until(lambda: page.read()["jpeg"])


def test_a_withdrawn_permission_stops_the_cues_in_the_middle_of_an_exam_even_on_a_dead_disk(
    box, technician, until, monkeypatch
):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    page = box.page()
    page.send("begin", date="2027-01-07")
    until(lambda: (now := page.read())["exam"] and now["jpeg"])
    monkeypatch.setattr("tempfile.mkdtemp", read_only)
    assert technician.put("/api/models/demo/allowed", json={"allowed": False}).status_code == 507
    until(lambda: page.read()["reason"] == reasons.NOT_ALLOWED.reason)
    assert page.read()["exam"]


def test_the_command_allows_the_model_that_is_active(box, technician, signed, command, monkeypatch):
    monkeypatch.setattr("sonocue.bundle.admit.run_trial", lambda *_: Verdict())
    staged = upload(technician, signed(7).read_bytes()).json()["staged"]
    technician.put("/api/models/active", json={"id": staged["id"]})
    assert "Bundle 7" in command("allow", "--state", box.state)[1]
    assert technician.get("/api/models").json()["active"]["allowed"]


def test_a_load_that_hangs_stops_feeding_the_watchdog(box, technician, monkeypatch, until):
    release, running = threading.Event(), box.service.running
    monkeypatch.setattr("sonocue.service.box.load", lambda *_: release.wait(60) and running)
    box.service.refresh()
    until(lambda: "Standing by" in technician.get("/api/health").text)
    assert box.service.responsive
    monkeypatch.setattr("sonocue.service.box._LONGEST_LOAD_S", 0.0)
    assert not box.service.responsive
    release.set()
    until(lambda: box.service.responsive)
