"""hang.py PID: holds a process's main thread still, and no other, until the process dies."""

import ctypes
import os
import sys
import time
from pathlib import Path

PTRACE_SEIZE, PTRACE_INTERRUPT = 0x4206, 0x4207
WAIT_ALL = 0x40000000


def ptrace(request: int, pid: int) -> None:
    if ctypes.CDLL(None, use_errno=True).ptrace(request, pid, None, None):
        sys.exit(f"ptrace: {os.strerror(ctypes.get_errno())}")


pid = int(sys.argv[1])
ptrace(PTRACE_SEIZE, pid)
# Catch it asleep. While it runs it may hold the GIL, and then every thread would stop.
while Path(f"/proc/{pid}/task/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "S":
    time.sleep(0.001)
ptrace(PTRACE_INTERRUPT, pid)
while os.WIFSTOPPED(os.waitpid(pid, WAIT_ALL)[1]):
    pass
