"""A small real file system, which only this process and its children can see."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

_ENTERED = "SONOCUE_SOAK_NAMESPACE"
_UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]


def enter_namespace():
    """Start this program again where it may mount, whoever runs it."""
    if _ENTERED not in os.environ:
        os.execvpe("unshare", [*_UNSHARE, *sys.orig_argv], os.environ | {_ENTERED: "1"})


@contextmanager
def mounted(folder):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=768m", "soak", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder):
    with (folder / "ballast").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(folder).free)
    yield
    (folder / "ballast").unlink()
