import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from sonocue import Guide
from sonocue.bundle.archive import open_bundle


@pytest.fixture(scope="session")
def bundle():
    return open_bundle()


@pytest.fixture
def guide(bundle):
    return Guide(bundle)


@pytest.fixture(scope="session")
def sonocue(tmp_path_factory):
    """Runs the installed command, from a folder that is not the repository."""
    folder, command = (
        tmp_path_factory.mktemp("elsewhere"),
        Path(sys.executable).with_name("sonocue"),
    )
    return lambda *arguments: subprocess.run(
        [command, *map(str, arguments)], cwd=folder, capture_output=True, text=True, timeout=900
    )


@pytest.fixture(scope="session")
def samples():
    folder = os.environ.get("SONOCUE_SAMPLES", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SONOCUE_SAMPLES does not name a folder of real images")
    return Path(folder)


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium, or else the one from `playwright install chromium`."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()
