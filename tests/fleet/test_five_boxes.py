"""Five `sonocue run` processes on loopback, and a maintainer's commands."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from sonocue.device.access import Access
from sonocue.device.allowed import set_allowed
from sonocue.device.home import Home
from sonocue.device.keys import Keys

PASSWORD = "correct horse battery"


@pytest.fixture
def fleet(tmp_path, public_key, guide, monkeypatch):
    """The guide is asked for so that its kernels are compiled once, and not five times."""
    monkeypatch.setenv("SONOCUE_PASSWORD", PASSWORD)
    homes, runs, rows = [Home(tmp_path / name) for name in "abcde"], [], []
    with ExitStack() as stack:
        for home in homes:
            access = Access(home.access)
            access.claim(access.known.secret, "lab", PASSWORD)
            Keys(home.keys).enrol("lab", public_key)
            command = [Path(sys.executable).with_name("sonocue"), "run", "--state", home.folder]
            command += ["--port", "0", "--https-port", "0", "--listen", "127.0.0.1"]
            command += ["--grabber", "none", "--collar", tmp_path / "none"]
            run = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(run.terminate)
            runs.append(run)
        for home, run in zip(homes, runs, strict=True):
            address = re.search(r"https://\S+", run.stderr.readline())[0]
            rows.append([home.folder.name, address, home.label(1).fingerprint])
        yield homes, runs, rows


def test_a_push_stops_at_a_failure_passes_over_the_unheard_and_is_safe_to_repeat(
    fleet, command, signed, public_key, bundle, tmp_path
):
    homes, runs, rows = fleet

    def do(verb, *arguments, rows=rows):
        lines = ["name,address,fingerprint", *map(",".join, rows)]
        (tmp_path / "boxes.csv").write_text("\n".join(lines))
        options = "--user", "lab", "--json"
        status, out, _ = command("fleet", verb, tmp_path / "boxes.csv", *arguments, *options)
        do.report = json.loads(out)
        assert do.report["ok"] == (status == 0)
        return [box["outcome"] for box in do.report["boxes"]]

    def column(name):
        return [box[name] for box in do.report["boxes"]]

    assert do("push", signed(7), rows=[[*rows[0][:2], "0" * 64], rows[1]]) == ["failed", "untried"]
    assert "certificate is not" in column("detail")[0]
    assert not homes[0].audit.exists()  # no password was sent

    keys = Keys(homes[2].keys)
    keys.revoke(keys.enrolled()[0].id)
    runs[1].terminate()
    runs[1].wait()
    assert do("push", signed(7)) == ["updated", "unheard", "failed", "untried", "untried"]
    assert do.report["not_heard_from"] == ["b"]

    keys.enrol("lab", public_key)
    set_allowed(homes[4].folder, bundle.manifest, True)
    assert do("push", signed(7)) == ["already", "unheard", "updated", "updated", "held"]
    assert homes[0].audit.read_text().count("Uploaded") == 1
    assert do("status") == ["unwell", "unheard", "unwell", "unwell", "unwell"]
    assert column("model") == ["7", None, "7", "7", "demo"]
    assert "Video signal" in column("detail")[0]

    assert do("rollback", "--to", bundle.manifest.serial, "--only", "a") == ["failed"]
    back = "--to", "demo", "--only", "a", "--only", "e"
    assert (do("rollback", *back), do.report["ok"]) == (["updated", "already"], True)
