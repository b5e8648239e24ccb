"""Each job, at some `times` its usual size, by the interface that its users call."""

import subprocess
import sys

import httpx

from sonocue.bundle.signature import public_key

from ..loaded.rig import Rig
from ..soak.panel import Scene
from . import bundles, footage, station
from .meter import SONOCUE, metered, run


def replay(times, _):
    """A 10 s clip of 1080p H.264."""
    aim = "--side", footage.SIDE, "--target", "lax_cca", "--json"
    return run(SONOCUE, "replay", footage.movie(10 * times) / "scan.mp4", *_profile(), *aim)


def import_video(times, scratch):
    """The same, with its poses."""
    folder = footage.movie(10 * times)
    options = "--calibration", folder / "probe.json", "--side", footage.SIDE, "--simulated"
    return _import(folder / "scan.mp4", scratch, *_profile(), *options)


def import_plus(times, scratch):
    """Two minutes of crops, in one file."""
    return _import(footage.sequences(1, 120 * times), scratch)


def import_files(times, scratch):
    """70 files, of a second each."""
    return _import(footage.sequences(70 * times, 1), scratch)


def record_finish(times, scratch):
    """Two minutes of crops."""
    (scratch / "s.journal").hardlink_to(footage.journal(120 * times) / "s.journal")
    return run(SONOCUE, "record-finish", scratch / "s.journal")


def evaluate(times, _):
    """6 episodes, since ten times the default of 120 would take half an hour."""
    return run(SONOCUE, "eval", "--episodes", 6 * times, "--json")


def atlas(times, _):
    """One side's 40,000 states."""
    from .atlas import prepared  # here, since it loads torch

    prepared()
    return run(sys.executable, "-m", f"{__package__}.atlas", 40_000 * times)


def upload(times, scratch):
    """The demo's 80,000 states, to a box, with every check and the self-test."""
    rig = Rig(scratch, scratch, scratch / "log")
    rig.set_up()
    rig.bundle, rig.panel.scene = bundles.signed(times), Scene.CARD  # which costs the loop little
    with rig.running():
        rig.sign_in()
        rig.call("POST", "/api/keys", {"name": "scale", "key": public_key(bundles.KEY)})
        rig.until("the model", lambda: not rig.call("GET", "/api/models")["loading"])
        with metered(rig.service.pid) as figures:
            rig.upload()
    return figures


def download(times, scratch):
    """An exam's zip, with 12 pictures."""
    return _fetch(f"/exam/{station.EXAM}/summary.zip", 12 * times, scratch)


def list_saved(times, _):
    """1,000 saved views, for the first time since a start."""
    return _fetch("/saved", 0, station.saved(1000 * times))


JOBS = {
    "replay": replay,
    "import-video": import_video,
    "import-plus": import_plus,
    "import-files": import_files,
    "record-finish": record_finish,
    "eval": evaluate,
    "atlas": atlas,
    "upload": upload,
    "download": download,
    "list-saved": list_saved,
}


def _profile():
    return "--profile", footage.screen() / "profile.json"


def _import(path, scratch, *options):
    return run(SONOCUE, "scans", "import", path, "--out", scratch / "scans", *options)


def _fetch(route, views, saved):
    command = [sys.executable, "-m", station.__name__, str(views), saved]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server,
        httpx.Client(trust_env=False, timeout=300) as client,
    ):
        url = server.stdout.readline().decode().strip()
        with metered(server.pid) as figures:
            client.get(url + route).raise_for_status()
    return figures
