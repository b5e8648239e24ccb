"""Run the real service flat out through rounds of faults. Each round has every fault, shuffled."""

import random
import sys
import tempfile
import time
from pathlib import Path

import httpx
import typer
from websockets import WebSocketException

from . import disk
from .exam import seek
from .faults import FAULTS, cueing, empty_a_kernel
from .rig import BrokenError, Rig
from .usage import FEWEST_ROUNDS, usage
from .verdict import Verdict

LOG = Path("build/soak.log")


def soak(frames: int = 1_000_000, seed: int = 0) -> None:
    """It ends with the round in which the loop takes that many frames, or else with the third."""
    disk.enter_namespace()
    LOG.parent.mkdir(exist_ok=True)
    rng, verdict = random.Random(seed), Verdict()
    with tempfile.TemporaryDirectory() as folder, disk.mounted(Path(folder, "disk")) as small:
        rig, began_at = Rig(Path(folder), small, LOG), time.monotonic()
        empty_a_kernel(rig, rng)
        try:
            with rig.running():
                while rig.panel.frames < frames or len(verdict.rounds) < FEWEST_ROUNDS:
                    play_round(rig, rng, verdict)
        except (BrokenError, OSError, httpx.HTTPError, WebSocketException) as error:
            verdict.failures.append(f"{error} See {LOG}.")
        minutes = (time.monotonic() - began_at) / 60
        print(f"{rig.panel.frames:,} frames in {minutes:.1f} minutes, with seed {seed}")
    verdict.conclude(LOG)
    print(*verdict.summary(), sep="\n")
    sys.exit(bool(verdict.failures))


def play_round(rig, rng, verdict):
    samples = []
    for name in rng.sample(list(FAULTS), len(FAULTS)):
        seek(rig)
        rig.call("GET", "/api/health")  # so that a worker, which leaves when idle, always counts
        samples.append(usage(rig.service.pid))
        recovered = FAULTS[name](rig, rng) or (lambda: cueing(rig))
        ended_at = time.monotonic()
        rig.until(f"recovery from “{name}”", recovered)
        oldest_s, rig.collar.oldest_s = rig.collar.oldest_s, 0.0
        verdict.note(name, time.monotonic() - ended_at, oldest_s)
    verdict.rounds.append(samples)
    held = ", ".join(f"{min(sample[name] for sample in samples):.4g} {name}" for name in samples[0])
    print(f"{rig.panel.frames:,} frames, {len(verdict.failures)} failures, {held}", file=sys.stderr)


if __name__ == "__main__":
    typer.run(soak)
