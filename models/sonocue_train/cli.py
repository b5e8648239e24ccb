"""`sonocue train`. It loads torch only when it runs."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from sonocue.cli.console import notes, progress_bars
from sonocue.errors import InputError
from sonocue_train.recipe import Recipe


def train(
    scans: Annotated[Path, typer.Argument(help="A folder of tracked scans.")],
    out: Annotated[Path, typer.Option(help="The bundle to write. Its card goes beside it.")],
    work: Annotated[
        Path | None, typer.Option(help="Where stages are kept.", show_default="OUT, as .work")
    ] = None,
    teacher_steps: Annotated[int, typer.Option(min=1)] = Recipe.teacher_steps,
    student_steps: Annotated[int, typer.Option(min=1)] = Recipe.student_steps,
    atlas_states: Annotated[
        int, typer.Option(min=1000, max=5_000_000, help="The most to store, over all sides.")
    ] = Recipe.atlas_states,
    serial: Annotated[int, typer.Option(min=1, help="Raise it for each bundle you release.")] = 1,
    start: Annotated[
        Path | None,
        typer.Option(
            metavar="BUNDLE", help="Train on from this bundle's encoder, with no teacher."
        ),
    ] = None,
    goal_head: Annotated[
        bool, typer.Option(help="Without it, only the paper's three heads shape the states.")
    ] = True,
    examiner_steps: Annotated[
        int, typer.Option(min=0, help="With 0, the bundle has no examiner.")
    ] = Recipe.examiner_steps,
    examiner_groups: Annotated[
        int, typer.Option(min=2, max=1024, help="Groups of 8 frames in each of those steps.")
    ] = Recipe.examiner_groups,
    examiner_only: Annotated[
        bool, typer.Option("--examiner-only", help="Keep the encoder and atlas of --start.")
    ] = False,
    clips_only: Annotated[
        bool,
        typer.Option(
            "--clips-only", help="Only give --start self-test clips, from scans that it never saw."
        ),
    ] = False,
) -> None:
    """Turn tracked scans into a bundle. If it is stopped, run it again to carry on."""
    if not (find_spec("torch") and find_spec("onnxscript")):
        raise InputError("Training needs the train extra: in a clone, run pip install '.[train]'.")
    if out.is_dir():
        raise InputError(f"{out} is a folder: give --out the name of the bundle's file.")
    if examiner_only and not (start and examiner_steps):
        raise InputError("--examiner-only needs a bundle in --start, and some --examiner-steps.")
    if clips_only and (examiner_only or not start):
        raise InputError("--clips-only needs a bundle in --start, and no --examiner-only.")
    from sonocue_train.stages import build_bundle

    recipe = Recipe(
        teacher_steps,
        student_steps,
        atlas_states,
        serial,
        start,
        goal_head,
        examiner_steps,
        examiner_groups,
        examiner_only,
        clips_only,
    )
    with progress_bars() as progress:
        refusals = build_bundle(scans, out, work or out.with_suffix(".work"), recipe, progress)
    notes.print(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB) and its card.")
    if refusals:
        notes.print("It works with --bundle, but a box will refuse it as an update:")
        notes.print("\n".join(f"  {refusal}" for refusal in refusals))
        notes.print("Train for longer or on more scans, or give --clips-only more unseen scans.")
