"""The box installs only what is pinned, so a new dependency needs `make pins`."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PINS = ROOT / "scripts/pins"


def test_the_pins_satisfy_the_project():
    hashed = r"^(\S+)==(\S+) \\\n +--hash=sha256:"
    pinned = dict(re.findall(hashed, (PINS / "requirements.txt").read_text(), re.MULTILINE))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    unmet = [
        str(wanted)
        for wanted in map(Requirement, project["dependencies"])
        if (name := canonicalize_name(wanted.name)) not in pinned
        or pinned[name] not in wanted.specifier
    ]
    assert not unmet, "run `make pins`"


@pytest.mark.parametrize("arch", ["aarch64", "x86_64"])
def test_the_box_gets_the_python_that_we_test_with(arch):
    version = (ROOT / ".python-version").read_text().strip()
    assert f"/python-{version}." in (PINS / f"python-{arch}.sha256").read_text()
