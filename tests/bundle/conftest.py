"""A store of tiny bundles. Everything is real but the model, which is neither tested nor opened."""

import sys
from itertools import count

import pytest
from bundles import write_members

from sonocue.bundle import signature
from sonocue.bundle.store import Store
from sonocue.bundle.trial import Verdict


class Box:
    def __init__(self, folder, key):
        self.folder, self.key, self.keys = folder / "bundles", key, [signature.public_key(key)]
        self._paths = (folder / f"{n}.sonocue" for n in count())
        self.restart()

    def restart(self):
        self.store = Store(self.folder, lambda: self.keys)
        return self.store

    def unsigned(self, serial, **fields):
        members = {"card.md": b"Card %d" % serial, "encoder.onnx": b"net", "atlas-0/a": bytes(999)}
        return write_members(next(self._paths), members, serial=serial, **fields)

    def sign(self, path):
        signature.sign(path, self.key)
        return path.read_bytes()

    def bundle(self, serial, **fields):
        return self.sign(self.unsigned(serial, **fields))

    def stage(self, data, size=None):
        with self.store.receive(len(data) if size is None else size) as upload:
            upload.write(data[:500])
            upload.write(data[500:])
            return upload.stage("cpu")

    def install(self, serial):
        model = self.stage(self.bundle(serial))
        self.store.activate(model.id)
        return model

    def files(self):
        return {p: p.is_file() and p.read_bytes() for p in self.folder.rglob("*")}


@pytest.fixture
def tiny(tmp_path, private_key, monkeypatch):
    monkeypatch.setattr("sonocue.bundle.admit.run_trial", lambda *_: Verdict())
    monkeypatch.setattr("sonocue.bundle.model.open_folder", lambda _, manifest, __: manifest)
    monkeypatch.setattr("sonocue.bundle.model.open_bundle", lambda *_: object())
    monkeypatch.setattr("sonocue.bundle.model.Guide", lambda bundle: bundle)
    monkeypatch.setattr("os.fsync", lambda _: sys.audit("os.fsync"))  # a step, but not a wait
    return Box(tmp_path, private_key)
