"""What a process and its children spend while a job runs."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

SONOCUE = Path(sys.executable).with_name("sonocue")
_SAMPLE_S = 0.02


@contextmanager
def metered(pid):
    """Yields the figures, which are there once the block has ended. Memory is sampled."""
    figures, samples, done = {}, [memory_mb(pid)], threading.Event()

    def sample():
        while not done.wait(_SAMPLE_S):
            samples.append(memory_mb(pid))

    threading.Thread(target=sample, daemon=True).start()
    began_at, before_s = time.monotonic(), cpu_s(pid)
    try:
        yield figures
    finally:
        done.set()
    figures |= {"wall s": time.monotonic() - began_at, "CPU s": cpu_s(pid) - before_s}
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


def cpu_s(pid):
    """Its own, and that of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def memory_mb(pid):
    """Resident, and the private part of that."""
    process, total = Path(f"/proc/{pid}"), np.zeros(2)
    with suppress(OSError, KeyError):  # it has ended
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        total += [int(status[field].split()[0]) * 1024 / 1e6 for field in ("VmRSS", "RssAnon")]
        for listing in process.glob("task/*/children"):
            for child in listing.read_text().split():
                # Until it starts its program, a child shows its parent's memory as its own.
                if (
                    Path(f"/proc/{child}/cmdline").read_bytes()
                    != (process / "cmdline").read_bytes()
                ):
                    total += memory_mb(child)
    return total
