import ssl
import stat

import httpx
import pytest
from cryptography import x509

from sonocue.device import audit
from sonocue.device.access import Access
from sonocue.device.audit import Audit
from sonocue.device.sessions import IDLE_S, LONGEST_S, PAIRING_S, Sessions
from sonocue.device.throttle import Throttle
from sonocue.errors import ThrottledError, UnknownCallerError


class Clock:
    t = 0.0

    def __call__(self):
        return self.t


def test_a_box_is_claimed_once_with_its_own_secret_and_keeps_no_password(box):
    anyone = box.client()
    claim = {"name": "Room 2", "user": "first", "password": box.password}
    assert anyone.get("/api/box").json()["claimed"] is False
    assert anyone.post("/api/claim", json=claim | {"secret": ""}).status_code == 401
    short = anyone.post("/api/claim", json=claim | {"secret": box.secret, "password": "hunter2"})
    assert ("at least 10" in short.text, "hunter2" in short.text) == (True, False)
    typed = f" {box.secret[:4].lower()}-{box.secret[4:]}"
    assert anyone.post("/api/claim", json=claim | {"secret": typed}).json()["role"] == "technician"
    assert anyone.post("/api/claim", json=claim | {"secret": typed}).status_code == 409
    anyone.post("/api/session", json={"user": box.password, "password": "in the wrong field"})

    box.restart()
    assert box.client().get("/api/box").json()["name"] == "Room 2"
    assert "$argon2id$" in (box.state / "access.json").read_text()
    for file in box.state.iterdir():
        assert box.password.encode() not in file.read_bytes()
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_beyond_loopback_there_is_only_tls_with_a_certificate_that_no_clock_can_spoil(box):
    address = httpx.URL(box.url)
    with pytest.raises(httpx.TransportError):
        httpx.get(address.copy_with(scheme="http"), trust_env=False)
    served = ssl.get_server_certificate((address.host, address.port))
    certificate = x509.load_pem_x509_certificate(served.encode())
    years = certificate.not_valid_before_utc.year, certificate.not_valid_after_utc.year
    assert years == (1970, 9999)


def test_guessing_is_throttled_and_logged_with_who_did_what(box):
    technician, guesser = box.client("technician"), box.client()
    technician.post("/api/tablets/code")
    wrong = {"user": "technician", "password": "a wrong guess"}
    assert [guesser.post("/api/session", json=wrong).status_code for _ in range(5)] == [401] * 5
    assert guesser.post("/api/session", json=wrong | {"password": box.password}).status_code == 429
    assert guesser.post("/api/pair", json={"code": "0", "name": "x"}).status_code == 429
    log = [(entry["who"], entry["action"]) for entry in technician.get("/api/audit").json()]
    assert log == [("unknown", "Failed to sign in as technician")] * 5 + [
        ("technician", "Made a pairing code"),
        ("technician", "Signed in"),
    ]


def test_tries_come_back_with_time_and_a_change_of_address_gains_little():
    clock = Clock()
    throttle = Throttle(clock)

    def tries(addresses, right=False):
        made = 0
        for address in addresses:
            try:
                with throttle.attempt(address):
                    made += 1
                    if not right:
                        raise UnknownCallerError
            except ThrottledError, UnknownCallerError:
                pass
        return made

    assert (tries("a" * 50, right=True), tries("a" * 50)) == (50, 5)
    clock.t = 61
    assert tries("a" * 50) == 2
    assert tries(map(str, range(1000))) == 28


def test_a_new_password_or_a_removed_account_ends_its_sessions(box):
    technician, one, other = (box.client(role) for role in ("technician", *["maintainer"] * 2))
    change = {"old": box.password, "new": "another long password"}
    assert one.put("/api/password", json=change | {"old": "no"}).status_code == 403
    one.headers["Authorization"] = f"Bearer {one.put('/api/password', json=change).json()['token']}"
    assert [client.get("/api/keys").status_code for client in (one, other)] == [200, 401]
    own, theirs = (f"/api/accounts/{row['id']}" for row in technician.get("/api/accounts").json())
    assert [technician.delete(path).status_code for path in (own, theirs)] == [400, 204]
    assert one.get("/api/keys").status_code == 401


def test_sessions_and_pairing_codes_lapse_by_the_steady_clock(tmp_path):
    access, clock = Access(tmp_path / "access.json"), Clock()
    sessions, account = Sessions(access, clock), access.claim(access.known.secret, "t", "x" * 10)
    idle, busy, old = sessions.begin(account), sessions.begin(account), sessions.pairing_code()
    clock.t = PAIRING_S + 1
    with pytest.raises(UnknownCallerError):
        sessions.pair(old, "late")
    code = sessions.pairing_code()
    assert access.tablet(sessions.pair(code, "ward")).name == "ward"
    with pytest.raises(UnknownCallerError):
        sessions.pair(code, "second")
    while sessions.caller(busy):
        clock.t += IDLE_S / 2
        assert clock.t < IDLE_S or not sessions.caller(idle)
    assert LONGEST_S < clock.t < LONGEST_S + IDLE_S


def test_the_log_survives_half_a_line_and_never_outgrows_two_files(tmp_path, monkeypatch):
    path = tmp_path / "audit.log"
    Audit(path).note("t", "here", "First")
    path.write_bytes(path.read_bytes() * 2)
    path.write_bytes(path.read_bytes()[:-20])
    Audit(path).note("t", "here", "Second\nline")
    assert [(e.number, e.action) for e in Audit(path).recent()] == [
        (2, "Second\nline"),
        (1, "First"),
    ]
    monkeypatch.setattr(audit, "FILE_BYTES", 500)
    for _ in range(20):
        Audit(path).note("t", "here", "More")
    assert Audit(path).recent()[0].number == 22
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 1300


def test_the_console_resets_access_and_wipes_but_not_under_a_running_box(box, command, refused):
    box.set_up()
    state, before = ("--state", box.state), box.service.label().fingerprint
    assert "Secret" not in command("box", "label", *state)[1]
    assert "is running" in refused("box", "reset-access", *state)
    assert "is running" in refused("box", "wipe", "--yes", *state)
    box.stop()
    (box.state / "access.json").write_text("{")
    box.start()
    assert "reset-access" in box.client().get("/api/box").json()["problem"]
    claim = {"secret": "", "name": "n", "user": "u", "password": box.password}
    assert box.client().post("/api/claim", json=claim).status_code == 409

    box.stop()
    label = command("box", "reset-access", *state)[1].replace("-", "").replace(" ", "")
    box.start()
    assert (box.secret in label, before[:32] in label) == (True, True)
    assert box.service.config.profile == box.profile

    box.stop()
    for name in ("saved/view.zip", ".sonocue-cut/tls.pem", "notes.txt"):
        (box.state / name).parent.mkdir(exist_ok=True)
        (box.state / name).write_text("kept?")
    assert command("box", "wipe", "--yes", *state)[0] == 0
    assert sorted(file.name for file in box.state.iterdir()) == ["audit.log", "notes.txt"]
    box.start()
    assert box.service.label().fingerprint != before
