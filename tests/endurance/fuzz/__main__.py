"""Fuzz one parser with atheris. Each target's `attempt` gets the dice and an empty folder."""

import importlib
import random
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Annotated, Literal

import atheris
import typer

Target = Literal["collar", "bundle", "profile", "frame", "view", "journal"]
_SOURCE = Path("edge")
_DICE_BYTES = 512
# atheris never frees the result of a comparison that it traces, and here those are whole images.
_PIXEL_WORK = "diagnose", "edges", "find", "overlay", "repeats", "signal"


def fuzz(
    target: Target,
    seconds: int = 60,
    replay: Annotated[Path | None, typer.Option(help="Try only this saved input.")] = None,
) -> None:
    """It stops at the first finding, and saves that input under build/fuzz."""
    warnings.simplefilter("ignore")
    untraced = with_kernels() + [f"sonocue.screen.{name}" for name in _PIXEL_WORK]
    with atheris.instrument_imports(["sonocue", "sonocue_collar"], untraced, False):
        attempt = importlib.import_module(f".{target}", __package__).attempt

    def one_input(data):
        with tempfile.TemporaryDirectory() as folder:
            attempt(atheris.FuzzedDataProvider(data), Path(folder))

    if replay:
        return one_input(replay.read_bytes())
    corpus = Path("build/fuzz", target)  # kept, so that each run goes on from the last
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in range(50):  # or it starts with too few dice to change anything
        (corpus / f"seed-{seed}").write_bytes(random.Random(seed).randbytes(_DICE_BYTES))
    options = {"max_total_time": seconds, "artifact_prefix": f"{corpus}-", "timeout": 20}
    options |= {"max_len": _DICE_BYTES, "len_control": 0, "verbosity": 0, "print_final_stats": 1}
    flags = [f"-{name}={value}" for name, value in options.items()]
    atheris.Setup([sys.argv[0], str(corpus), *flags], one_input)
    return atheris.Fuzz()


def with_kernels():
    """Numba cannot compile a module that is instrumented."""
    files = (file for file in _SOURCE.rglob("*.py") if "@kernel" in file.read_text())
    return [".".join(file.relative_to(_SOURCE).with_suffix("").parts) for file in files]


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(fuzz)
    app()
