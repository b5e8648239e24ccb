"""The soak's box, but fed at a scanner's pace, and with no page open unless one is asked for."""

import os
import re
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import httpx

from ..soak import rig
from ..soak.tablet import Tablet, open_page


class Sent(NamedTuple):
    captured_at: float
    at: float
    state: str


class Rig(rig.Rig):
    @contextmanager
    def running(self):
        command = [sys.executable, "-m", f"{__package__}.service", self._folder, "run"]
        command += ["--state", self._home.folder, "--collar", self.collar.port, "--port", "0"]
        command += ["--https-port", "0", "--listen", "127.0.0.1"]
        env = os.environ | {"NUMBA_CACHE_DIR": self.kernels, "PYTHONUNBUFFERED": "1"}
        self.started_at = time.monotonic()
        with self.log.open("w") as log:
            self.service = subprocess.Popen(command, stdout=log, stderr=log, env=env)
        try:
            addresses = re.compile(r"(http://\S+)\s+and\s+(https://\S+)")
            found = self.until("an address", lambda: addresses.search(self.log.read_text()))
            self.local_url, url = found.groups()
            trust = ssl.create_default_context(cafile=self._home.certificate)
            trust.check_hostname = False
            self._api = httpx.Client(base_url=url, verify=trust, trust_env=False, timeout=300)
            with self._api:
                yield
        finally:
            self.service.terminate()
            self.service.wait()

    def set_up(self):
        with self.running():
            self._claim()

    @contextmanager
    def pages(self, count):
        with ExitStack() as stack:
            for _ in range(count):
                self.tablet = Tablet(stack.enter_context(open_page(self.local_url)))
            yield

    def sent(self, since):
        """What has left for the collar. The last line may be half written."""
        lines = (self._folder / "cues").read_text().split("\n")[:-1]
        cues = (Sent(float(t), float(at), state) for t, at, state in map(str.split, lines))
        return [cue for cue in cues if cue.at > since]
