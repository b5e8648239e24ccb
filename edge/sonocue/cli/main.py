"""Gathers the commands. Each imports what it needs when it runs, so that help is instant."""

import os
import sys
from collections.abc import Callable
from importlib.metadata import entry_points

import typer

from sonocue.cli.bench import bench
from sonocue.cli.best_view import best_view
from sonocue.cli.box import box_app
from sonocue.cli.bundle import bundle_app
from sonocue.cli.collar import collar
from sonocue.cli.console import notes
from sonocue.cli.demo import demo
from sonocue.cli.doctor import doctor
from sonocue.cli.evaluate import evaluate
from sonocue.cli.fleet import fleet_app
from sonocue.cli.phantom import phantom_scans
from sonocue.cli.place import place
from sonocue.cli.profile import profile_app
from sonocue.cli.record import RECORD_COMMANDS
from sonocue.cli.replay import replay
from sonocue.cli.robot import robot
from sonocue.cli.run import allow, run
from sonocue.cli.scans import scans_app
from sonocue.errors import InputError, one_line


def main() -> None:
    app = typer.Typer(
        help="Guide an ultrasound probe to standard views. For research and training only.",
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    commands: dict[str, Callable[..., None]] = {"demo": demo, "eval": evaluate, "bench": bench}
    commands |= {"run": run, "allow": allow, "replay": replay, "best-view": best_view}
    commands |= {"doctor": doctor, "phantom-scans": phantom_scans}
    commands |= RECORD_COMMANDS | {"place": place, "robot": robot}
    commands |= {entry.name: entry.load() for entry in entry_points(group="sonocue.commands")}
    for name, command in commands.items():
        app.command(name)(command)
    groups = {"box": box_app, "bundle": bundle_app, "fleet": fleet_app, "scans": scans_app}
    for name, group in (groups | {"collar": collar, "profile": profile_app}).items():
        app.add_typer(group, name=name)
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], "sonocue", standalone_mode=False))
    except (InputError, OSError) as error:
        path = getattr(error, "filename", None)
        cause = (
            f"{path}: {os.strerror(error.args[0])}. Check the path." if path else one_line(error)
        )
        notes.print(f"sonocue: {cause}")
        sys.exit(1)
    except typer.Abort:
        notes.print("sonocue: Stopped with no answer, and nothing was changed.")
        sys.exit(1)
    except typer.TyperException as error:
        notes.print(f"sonocue: {error.format_message()} See --help.")
        sys.exit(2)
