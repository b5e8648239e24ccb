"""Runs the self-test in a process of its own, so that a crash or a hang cannot stop guidance."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import cast

from pydantic import BaseModel, ValidationError

from sonocue.encoder.provider import Provider
from sonocue.errors import InputError, one_line

TIMEOUT_S = 1200  # a Pi 4 may have to compile every kernel first, and a Jetson to build an engine
COMMAND = [sys.executable, "-P", "-m", "sonocue.bundle.trial"]


class Verdict(BaseModel):
    failure: str | None = None
    provider: Provider | None = None  # the one that really ran
    figures: dict[str, int | float] = {}


def run_trial(folder: Path, provider: Provider, policy: int = os.SCHED_IDLE) -> Verdict:
    """Self-test an unpacked bundle, whose hashes must have been checked.

    `policy` is the scheduler's. A process that is merely nice can still keep a frame waiting.
    """
    try:
        ended = subprocess.run(
            [*COMMAND, folder, provider, str(policy)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        return Verdict(
            failure=f"The self-test did not finish in {TIMEOUT_S / 60:g} minutes: "
            "check the box's health, and try the bundle with `sonocue bundle selftest`."
        )
    except OSError as error:
        return Verdict(failure=f"The self-test could not start ({error.strerror}): try again.")
    if not (status := ended.returncode):
        with suppress(ValidationError):  # libraries print too, so only the last line is ours
            return Verdict.model_validate_json(ended.stdout.strip().rpartition(b"\n")[2])
    how = signal.strsignal(-status) if status < 0 else f"status {status}"
    return Verdict(
        failure=f"The self-test crashed ({how}): make the bundle afresh, or a smaller one "
        "if the box ran out of memory."
    )


def judge(folder: Path, provider: Provider) -> Verdict:
    """What the other process does."""
    from sonocue.bundle.archive import open_folder
    from sonocue.bundle.manifest import MANIFEST
    from sonocue.bundle.members import parse_manifest
    from sonocue.bundle.selftest import self_test

    try:
        bundle = open_folder(folder, parse_manifest((folder / MANIFEST).read_bytes()), provider)
        figures = self_test(bundle)
    except InputError as error:
        return Verdict(failure=str(error))
    except Exception as error:  # members that match their hashes may still hold anything
        why = one_line(error).replace(f"{folder}/", "")[:200]
        return Verdict(failure=f"The bundle's model does not run ({why}): make the bundle afresh.")
    return Verdict(provider=bundle.encoder.provider, figures=figures)


def _give_way(policy: int) -> None:
    """Guidance has first call on the processor, and on memory."""
    with suppress(OSError):
        os.nice(15)
        os.sched_setscheduler(0, policy, os.sched_param(0))
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    _give_way(int(sys.argv[3]))
    signal.alarm(2 * TIMEOUT_S)  # in case the box is no longer there to end it
    print(f"\n{judge(Path(sys.argv[1]), cast(Provider, sys.argv[2])).model_dump_json()}")
