"""Measure the real service: its warm start, its memory, and its cues alone and under load."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import typer

from sonocue.guidance.cues import State
from sonocue_collar.firmware.protocol import EXPIRY_MS

from ..soak.exam import seek
from ..soak.usage import memory_mb
from .rig import Rig

LOG = Path("build/loaded.log")
PAGES = 5


def loaded(rounds: int = 3, seconds: float = 10.0) -> None:
    """Each round guides for that long with no page, then with five and bundles uploading."""
    LOG.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder), Path(folder), LOG)
        rig.set_up()
        with rig.running():
            figures = start(rig) | under_load(rig, rounds, seconds)
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


def start(rig):
    def judged():
        """The first is sent before any frame."""
        return [cue for cue in rig.sent(rig.started_at) if cue.state == State.IDLE][1:]

    figures = {"first_cue_s": rig.until("a first cue", judged)[0].at - rig.started_at}
    time.sleep(2)
    figures |= memory(rig, "idle")
    with rig.pages(1):
        seek(rig)
        time.sleep(5)
    return figures | memory(rig, "exam")


def under_load(rig, rounds, seconds):
    alone, busy, uploads = [], [], 0
    rig.sign_in()
    for _ in range(rounds):
        with rig.pages(1):
            seek(rig)
        began_at = time.monotonic()
        time.sleep(seconds)
        alone.append(rig.sent(began_at))
        with rig.pages(PAGES):
            seek(rig)
            began_at = time.monotonic()
            while time.monotonic() - began_at < seconds:
                rig.upload()
                uploads += 1
            busy.append(rig.sent(began_at))
    alone_ms, busy_ms = delays_ms(alone), delays_ms(busy)
    return {
        "idle_median_ms": np.median(alone_ms),
        "idle_p99_ms": np.percentile(alone_ms, 99),
        "loaded_median_ms": np.median(busy_ms),
        "loaded_p99_ms": np.percentile(busy_ms, 99),
        "loaded_p99_over_idle_median": np.percentile(busy_ms, 99) / np.median(alone_ms),
        "loaded_frames": len(busy_ms),
        "uploads": uploads,
        "expired": sum(map(expired, alone + busy)),
    } | memory(rig, "loaded")


def delays_ms(spans):
    """From each frame to the first message after it. Any more answer a page's command."""
    sent_at = {cue.captured_at: cue.at for span in spans for cue in reversed(span)}
    return [1000 * (at - captured_at) for captured_at, at in sent_at.items()]


def expired(span):
    """Cues that the box withdrew as too old, and silences that the collar would not sit out."""
    silences = np.diff([cue.at for cue in span]) > EXPIRY_MS / 1000
    return int(silences.sum()) + sum(cue.state == State.NO_SIGNAL for cue in span)


def memory(rig, when):
    resident, private = memory_mb(psutil.Process(rig.service.pid))
    return {f"{when}_resident_mb": resident, f"{when}_private_mb": private}


if __name__ == "__main__":
    typer.run(loaded)
