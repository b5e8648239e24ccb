"""Sets a box up as a technician would, starts it, and stops it."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sonocue.bundle import signature
from sonocue.bundle.archive import DEMO_BUNDLE
from sonocue.device.access import read_known
from sonocue.device.home import Home

from .collar import Collar
from .film import shoot
from .panel import open_panel
from .tablet import Tablet, open_page

ACCOUNT = {"user": "technician", "password": "correct horse battery"}
_KERNELS = Path("build/soak-kernels")  # compiled once, and copied for each run


class BrokenError(Exception):
    """The soak cannot go on."""


class Rig:
    """The box keeps its files, its temporary ones and its Numba cache on `disk`."""

    def __init__(self, folder, disk, log):
        self._folder, self.disk, self.log = folder, disk, log
        self._home, self.kernels = Home(disk / "state"), disk / "numba"
        self.panel = open_panel(folder)
        self.collar = Collar(folder / "collar", self.panel)
        self._home.folder.mkdir()
        self._home.profile.write_text(shoot(folder).model_dump_json())
        self._key = Ed25519PrivateKey.generate()
        self.bundle = shutil.copyfile(DEMO_BUNDLE, folder / "signed.sonocue")
        signature.sign(self.bundle, self._key)
        compile_kernels = [sys.executable, "-c", "import sonocue; sonocue.Guide.open()"]
        subprocess.run(compile_kernels, env=os.environ | {"NUMBA_CACHE_DIR": _KERNELS}, check=True)
        shutil.copytree(_KERNELS, self.kernels)

    @contextmanager
    def running(self):
        with self.serving(f"{__package__}.service"), open_page(self.local_url) as socket:
            self.tablet = Tablet(socket)
            self._claim()
            yield

    @contextmanager
    def serving(self, module):
        command = [sys.executable, "-m", module, self._folder, "run"]
        command += ["--state", self._home.folder, "--collar", self.collar.port, "--port", "0"]
        command += ["--https-port", "0", "--listen", "127.0.0.1"]
        places = {"TMPDIR": self.disk, "NUMBA_CACHE_DIR": self.kernels}
        env = os.environ | places | {"PYTHONFAULTHANDLER": "1", "PYTHONUNBUFFERED": "1"}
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
            self.service.terminate()
            if status := self.service.wait(20):
                raise BrokenError(f"The service stopped with status {status}.")
        finally:
            self.service.kill()

    def call(self, method, path, body=None, *, status=200, content=None):
        """As the technician, over HTTPS."""
        answer = self._api.request(method, path, json=body, content=content)
        if answer.status_code != status:
            raise BrokenError(f"{method} {path} gave {answer.status_code}: {answer.text[:200]}")
        return json.loads(answer.content or "null")

    def sign_in(self):
        token = self.call("POST", "/api/session", ACCOUNT)["token"]
        self._api.headers["Authorization"] = f"Bearer {token}"

    def upload(self, **expected):
        return self.call("PUT", "/api/models/staged", content=self.bundle.read_bytes(), **expected)

    def until(self, wanted, condition, patience_s=120):
        give_up_at = time.monotonic() + patience_s
        while not (met := condition()):
            if (status := self.service.poll()) is not None:
                raise BrokenError(f"The service crashed with status {status}.")
            if time.monotonic() > give_up_at:
                raise BrokenError(f"After {patience_s} s, still waiting for {wanted}.")
            time.sleep(0.01)
        return met

    def _claim(self):
        secret = read_known(self._home.access).secret
        self.call("POST", "/api/claim", ACCOUNT | {"secret": secret, "name": "soak"})
        self.sign_in()
        self.call("POST", "/api/keys", {"name": "lab", "key": signature.public_key(self._key)})
        self.signed_id = self.upload()["staged"]["id"]
        self.call("PUT", "/api/models/demo/allowed", {"allowed": True})  # and so its signed copy
        self.until("the model", lambda: not self.call("GET", "/api/models")["loading"])
