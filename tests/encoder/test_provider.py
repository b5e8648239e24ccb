"""No GPU is needed: these are about what happens when one is asked for and does not work."""

import numpy as np
import pytest

from sonocue.encoder import onnx
from sonocue.encoder.onnx import OnnxEncoder, load_runtime
from sonocue.encoder.provider import RUNTIME_NAMES

CANVAS = np.random.default_rng(0).integers(256, size=(80, 80), dtype=np.uint8)


@pytest.fixture
def gpu(monkeypatch):
    """Real sessions on the CPU, which pass for the provider asked unless that is `broken`."""
    really_open, asked = onnx.open_session, []
    monkeypatch.setattr(load_runtime(), "get_available_providers", RUNTIME_NAMES.values)

    def install(*broken):
        def open_session(model, providers=()):
            session, names = really_open(model), [name for name, _ in providers]
            asked.extend(providers[:1])
            if names:
                session.get_providers = lambda: names
                if names[0] in map(RUNTIME_NAMES.get, broken):
                    session.run = lambda *_: 1 / 0
            return session

        monkeypatch.setattr(onnx, "open_session", open_session)
        return asked

    return install


@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_a_missing_provider_gives_the_cpu_and_says_so(bundle, provider):
    if RUNTIME_NAMES["cuda"] in load_runtime().get_available_providers():
        pytest.skip("this runtime has GPU providers")
    encoder = OnnxEncoder(bundle.encoder.model, provider)
    assert encoder.provider == "cpu"
    assert (encoder.encode(CANVAS, 0).state == bundle.encoder.encode(CANVAS, 0).state).all()


@pytest.mark.parametrize(
    ("wanted", "broken", "ran"),
    [
        ("cpu", (), "cpu"),
        ("cuda", (), "cuda"),
        ("tensorrt", (), "tensorrt"),
        ("tensorrt", ("tensorrt",), "cuda"),
        ("tensorrt", ("tensorrt", "cuda"), "cpu"),
    ],
)
def test_a_provider_that_fails_on_its_first_image_gives_way(bundle, gpu, wanted, broken, ran):
    gpu(*broken)
    encoder = OnnxEncoder(bundle.encoder.model, wanted)
    assert encoder.provider == ran
    assert encoder.encode(CANVAS, 0).views.sum() == pytest.approx(1, abs=1e-3)


def test_engines_are_kept_apart_by_model_and_version(bundle, gpu, tmp_path, monkeypatch):
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path))
    asked, model = gpu(), bundle.encoder.model
    OnnxEncoder(model, "tensorrt")
    OnnxEncoder(model, "tensorrt")
    OnnxEncoder(model + b"\x32\x01x", "tensorrt")  # the same network, with a doc string
    monkeypatch.setattr(onnx, "_tensorrt_version", lambda: 1)
    OnnxEncoder(model, "tensorrt")
    monkeypatch.setattr(load_runtime(), "__version__", "99")
    OnnxEncoder(model, "tensorrt")
    folders = [options["trt_engine_cache_path"] for _, options in asked]
    assert folders[0] == folders[1]
    assert sorted(set(folders)) == sorted(map(str, tmp_path.glob("tensorrt/*")))
    assert len(set(folders)) == 4
