import io
import json
import socket
from zipfile import ZipFile

import pytest

from sonocue.device.board import Board
from sonocue.device.notify import Notifier
from sonocue_collar.firmware.ring import draw


def by_id(health):
    return {check["id"]: check for check in health["checks"]}


@pytest.mark.parametrize("name", ["settings.json", "profile.json", "allowed.json"])
def test_a_broken_file_starts_a_safe_mode_that_names_it(box, name, until):
    box.set_up()
    box.stop()
    (box.state / name).write_text('{"format": 2}')
    box.start()
    page, technician = box.page(), box.client("technician")
    page.send("begin", date="2027-01-07")
    now = page.read()
    assert (now["state"], now["exam"], now["jpeg"]) == ("fault", None, None)
    assert name in now["reason"]
    assert name in technician.get("/api/health").json()["safe_mode"][0]
    until(lambda: box.collar.pixels() == draw("fault", None, 0))

    technician.put("/api/settings", json={"name": "mended"})
    box.set_up()
    until(lambda: page.read()["jpeg"])
    assert page.read()["exam"] is None


def test_doctor_names_each_problem_with_its_fix(box, dongle, command, until):
    technician = box.set_up()
    options = "--state", box.state, "--port", box.local_url.rpartition(":")[2]
    technician.put("/api/settings", json={"name": "Room 2", "provider": "cuda"})
    box.settle()
    until(lambda: box.service.station.snapshot.image is not None)
    checks = by_id(json.loads(command("doctor", "--json", *options)[1]))
    assert {checks[part]["status"] for part in ("signal", "collar", "model", "files")} == {"pass"}
    assert checks["provider"]["value"] == "cpu, though cuda was chosen"
    technician.put("/api/settings", json={"name": "Room 2", "provider": "litert"})
    until(lambda: box.service.running.provider == "litert")
    assert (
        by_id(json.loads(command("doctor", "--json", *options)[1]))["provider"]["value"] == "litert"
    )

    dongle.unplug()
    box.collar.close()
    page = box.page()
    until(lambda: (now := page.read())["collar"] and "No video grabber" in now["reason"])
    status, said, _ = command("doctor", *options)
    assert (status, "Plug it in" in said, "Check its USB cable" in said) == (1, True, True)
    box.stop()
    status, said, _ = command("doctor", *options)
    assert (status, "systemctl start" in said, "Room 2" in said) == (1, True, True)


def test_the_support_file_holds_no_pixel_and_no_secret(box):
    with ZipFile(io.BytesIO(box.set_up().get("/api/support").content)) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    assert members.keys() == {"health.json", "settings.json", "profile.json"}
    assert json.loads(members["profile.json"])["depths"][0]["ruler"].keys() == {"box"}
    for private in ("argon2", "PRIVATE", *(mark.grey for mark in box.profile.marks.values())):
        assert private not in "".join(members.values())


def test_a_guiding_box_that_is_being_watched_writes_nothing(box, until):
    def files():
        return {path: path.stat().st_mtime_ns for path in (box.state, *box.state.rglob("*"))}

    technician, tablet, page = box.set_up(), box.client("operator"), box.page()
    before = files()
    page.send("begin", date="2027-01-07")
    page.send("side", side="left")
    until(lambda: (now := page.read())["side"] and now["jpeg"])
    for path in ("/", "/api/health", "/saved"):
        tablet.get(path).raise_for_status()
    technician.get("/api/models").raise_for_status()
    box.restart()
    assert files() == before


def test_the_board_remembers_a_sag_and_never_passes_a_missing_sensor(tmp_path):
    def seen(board):
        return [(check.status, check.value) for check in board.checks()[:2]]

    assert seen(Board(tmp_path, tmp_path)) == [("warn", "No sensor")] * 2
    heat, alarm = "thermal/thermal_zone0/temp", "hwmon/hwmon2/in0_lcrit_alarm"

    def write(name, text):
        (tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "class" / name).write_text(f"{text}\n")

    for name, text in {heat: 51350, alarm: 0, "hwmon/hwmon2/name": "rpi_volt"}.items():
        write(name, text)
    board = Board(tmp_path, tmp_path)
    assert seen(board) == [("pass", "51 °C"), ("pass", "No under-voltage")]
    write(alarm, 1)
    board.watch()
    write(alarm, 0)
    write(heat, 82000)
    assert seen(board) == [("fail", "82 °C"), ("warn", "Under-voltage since it started")]


def test_systemd_is_told_at_once_and_then_sparingly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    monkeypatch.setattr("sonocue.device.notify._EVERY_S", 3600.0)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        notifier = Notifier()
        notifier.alive()
        notifier.alive()
        assert systemd.recv(100).split() == [b"READY=1", b"WATCHDOG=1"]
        with pytest.raises(BlockingIOError):
            systemd.recv(100, socket.MSG_DONTWAIT)
