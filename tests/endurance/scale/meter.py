"""What a process and its children spend while a job runs."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from ..soak.usage import memory_mb

SONOCUE = Path(sys.executable).with_name("sonocue")
_SAMPLE_S = 0.05


@contextmanager
def metered(pid):
    """Yields the figures, which are there once the block has ended. Memory is sampled."""
    process = psutil.Process(pid)
    figures, samples, done = {}, [family_mb(process)], threading.Event()

    def sample():
        while not done.wait(_SAMPLE_S):
            samples.append(family_mb(process))

    threading.Thread(target=sample, daemon=True).start()
    began_at, before_s = time.monotonic(), cpu_s(process)
    try:
        yield figures
    finally:
        done.set()
    figures |= {"wall s": time.monotonic() - began_at, "CPU s": cpu_s(process) - before_s}
    figures["resident MB"], figures["private MB"] = np.max(samples, axis=0)


def run(*command):
    """The figures of a whole command on one core, start-up included."""
    core = max(os.sched_getaffinity(0))
    pinned = ["taskset", "--cpu-list", str(core), *map(str, command)]
    with (
        subprocess.Popen(pinned, stdout=subprocess.DEVNULL) as process,
        metered(process.pid) as figures,
    ):
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # its times stay in /proc
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, pinned)
    return figures


def cpu_s(process):
    """Its own, and that of its children that have ended."""
    return sum(process.cpu_times()[:4])


def family_mb(process):
    total = np.zeros(2)
    with suppress(psutil.NoSuchProcess):
        total += memory_mb(process)
        for child in process.children(recursive=True):
            # Until it starts its program, a child shows its parent's memory as its own.
            if child.cmdline() != child.parent().cmdline():
                total += memory_mb(child)
    return total
