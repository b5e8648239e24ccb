import json
import stat

import pytest

from sonocue.bundle import trial
from sonocue.bundle.archive import DEMO_BUNDLE, bundle_id, open_bundle
from sonocue.bundle.signature import key_id, parse_public_key, signer


@pytest.fixture
def site(command, tmp_path, monkeypatch):
    """A folder with a pair of keys, made the working one."""
    monkeypatch.chdir(tmp_path)
    assert command("bundle", "keygen", "site")[0] == 0
    return parse_public_key((tmp_path / "site.pub").read_text())


def test_a_signed_bundle_verifies_and_is_the_same_bundle(command, site, tmp_path):
    assert command("bundle", "sign", DEMO_BUNDLE, "--key", "site.key", "--out", "signed")[0] == 0
    status, out, _ = command("bundle", "verify", "signed", "--key", "site.pub", "--json")
    expected = {"passed": True, "id": bundle_id(DEMO_BUNDLE), "key_id": key_id(site), "clips": 40}
    assert status == 0
    assert json.loads(out).items() >= expected.items()
    assert open_bundle(tmp_path / "signed").manifest.serial == json.loads(out)["serial"]


def test_keygen_keeps_the_private_key_private_and_never_overwrites(refused, site, tmp_path):
    private = tmp_path / "site.key"
    before = private.read_text()
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert "there already" in refused("bundle", "keygen", "site.key")
    assert private.read_text() == before


def test_a_key_of_the_wrong_kind_is_named_and_never_shown(refused, site, tiny, tmp_path):
    path = tiny.unsigned(1)
    message = refused("bundle", "verify", path, "--key", "site.key")
    assert "PRIVATE key" in message
    assert (tmp_path / "site.key").read_text().splitlines()[1] not in message
    assert "not a private key" in refused("bundle", "sign", path, "--key", "site.pub")
    assert "not a public key" in refused("bundle", "verify", path, "--key", path)


def test_a_passphrase_is_needed_once_given(command, refused, site, tiny, monkeypatch):
    path = tiny.unsigned(1)
    monkeypatch.setenv("SONOCUE_PASSPHRASE", "correct horse")
    command("bundle", "keygen", "locked", "--passphrase")
    assert command("bundle", "sign", path, "--key", "locked.key")[0] == 0
    monkeypatch.setenv("SONOCUE_PASSPHRASE", "wrong horse")
    assert "does not open" in refused("bundle", "sign", path, "--key", "locked.key")


def test_signing_again_replaces_the_signature(command, site, tiny):
    path = tiny.unsigned(1)
    size = len(tiny.sign(path))
    assert command("bundle", "sign", path, "--key", "site.key")[0] == 0
    assert (signer(path), path.stat().st_size) == (site, size)


def test_sign_neither_vouches_for_damage_nor_overwrites_another_file(refused, site, tiny):
    path = tiny.unsigned(1)
    assert "there already" in refused(
        "bundle", "sign", path, "--key", "site.key", "--out", "site.key"
    )
    path.write_bytes(path.read_bytes().replace(b"Card 1", b"Card 2"))
    assert "match its hash" in refused("bundle", "sign", path, "--key", "site.key")


def test_inspect_runs_nothing_and_names_the_signer(command, tiny, public_key):
    path = tiny.unsigned(7)
    assert "key_id          none\n" in command("bundle", "inspect", path)[1]
    tiny.sign(path)
    facts = json.loads(command("bundle", "inspect", path, "--json")[1])
    assert (facts["serial"], facts["card"], facts["clips"]) == (7, "Card 7", False)
    assert (facts["key_id"], facts["packed_bytes"]) == (key_id(public_key), path.stat().st_size)


def test_a_failure_gives_status_1_and_its_reason_in_json(command, site, tiny, monkeypatch):
    monkeypatch.setattr(trial, "run_trial", lambda *given: trial.judge(*given[:2]))
    tiny.unsigned(1).rename("tiny")
    for arguments, words in (
        (("verify", "tiny", "--key", "site.pub"), "not signed"),
        (("selftest", "tiny"), "does not run"),
    ):
        status, out, errors = command("bundle", *arguments, "--json")
        assert (status, json.loads(out)["passed"]) == (1, False)
        assert words in json.loads(out)["failure"]
        assert words in errors
    assert "passed the self-test on cpu" in command("bundle", "selftest")[1]


def test_the_demo_passes_on_litert(command):
    status, out, _ = command("bundle", "selftest", "--provider", "litert", "--json")
    assert (status, json.loads(out)["provider"]) == (0, "litert")
    assert json.loads(out)["least_cosine"] > 0.998
