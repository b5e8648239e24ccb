"""`sonocue train`. It loads torch only when it runs."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from sonocue.cli.console import notes, progress_bars
from sonocue.errors import InputError
from sonocue_train.recipe import (
    EXAMINER_STEPS,
    OWN_TEACHER,
    POLICY_STEPS,
    STUDENT_STEPS,
    TEACHER_STEPS,
    Part,
    Recipe,
    Student,
)


def train(
    scans: Annotated[Path, typer.Argument(help="A folder of tracked scans.")],
    out: Annotated[
        Path, typer.Option(help="The bundle to write. Its card and report go beside it.")
    ],
    work: Annotated[
        Path | None, typer.Option(help="Where stages are kept.", show_default="OUT, as .work")
    ] = None,
    serial: Annotated[int, typer.Option(min=1, help="Raise it for each bundle you release.")] = 1,
    virtual_frames: Annotated[
        int, typer.Option(min=0, max=10_000_000, help="How many to reslice from the scans.")
    ] = Recipe.virtual_frames,
    teacher: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help=f"Distil from a hub model, a model's folder, or '{OWN_TEACHER}' for a deeper "
            "network trained on them.",
        ),
    ] = None,
    teacher_steps: Annotated[
        int | None,
        typer.Option(
            min=1, help="For that network, or a model's poolers.", show_default=str(TEACHER_STEPS)
        ),
    ] = None,
    teacher_frames: Annotated[
        int, typer.Option(min=100, max=5_000_000, help="The most that a pretrained model sees.")
    ] = Recipe.teacher_frames,
    adapt_steps: Annotated[
        int, typer.Option(min=0, help="First adapt a pretrained model to the scans.")
    ] = Recipe.adapt_steps,
    student: Annotated[
        Student | None,
        typer.Option(help="The network for the box.", show_default="mobilenet, or that of --start"),
    ] = None,
    student_steps: Annotated[
        int | None,
        typer.Option(min=1, show_default=", ".join(f"{s} {n}" for s, n in STUDENT_STEPS.items())),
    ] = None,
    atlas_states: Annotated[
        int, typer.Option(min=1000, max=5_000_000, help="The most to store, over all sides.")
    ] = Recipe.atlas_states,
    start: Annotated[
        Path | None, typer.Option(metavar="BUNDLE", help="Train on from this bundle's encoder.")
    ] = None,
    goal_head: Annotated[
        bool, typer.Option(help="Without it, only the paper's three heads shape the states.")
    ] = True,
    examiner_steps: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Also train an examiner.",
            show_default=f"0, or {EXAMINER_STEPS} with --examiner-only",
        ),
    ] = None,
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
    policy_steps: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Also train a policy for tracked mode.",
            show_default=f"0, or {POLICY_STEPS} with --policy-only",
        ),
    ] = None,
    policy_only: Annotated[
        bool, typer.Option("--policy-only", help="Keep all else of --start.")
    ] = False,
    sweep: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="FROM TO", help="Teach the policy the sweep between two views."),
    ] = None,
    absolute_poses: Annotated[
        bool, typer.Option("--absolute-poses", help="Give it no anchor. Only for comparison.")
    ] = False,
) -> None:
    """Turn tracked scans into a bundle. If it is stopped, run it again to carry on."""
    if not all(map(find_spec, ("torch", "onnxscript", "transformers", "timm"))):
        raise InputError("Training needs the train extra: in a clone, run pip install '.[train]'.")
    if out.is_dir():
        raise InputError(f"{out} is a folder: give --out the name of the bundle's file.")
    flags: dict[Part, bool] = {
        "examiner": examiner_only,
        "clips": clips_only,
        "policy": policy_only,
    }
    if sum(flags.values()) > 1:
        raise InputError("Give only one of --examiner-only, --clips-only and --policy-only.")
    student = student or ("plain" if start else Recipe.student)
    recipe = Recipe(
        virtual_frames=virtual_frames,
        teacher=teacher or (OWN_TEACHER if teacher_steps and not start else None),
        teacher_steps=teacher_steps or TEACHER_STEPS,
        teacher_frames=teacher_frames,
        adapt_steps=adapt_steps,
        student=student,
        student_steps=student_steps or STUDENT_STEPS[student],
        atlas_states=atlas_states,
        serial=serial,
        start=start,
        only=next((part for part, chosen in flags.items() if chosen), None),
        goal_head=goal_head,
        examiner_steps=EXAMINER_STEPS * examiner_only if examiner_steps is None else examiner_steps,
        examiner_groups=examiner_groups,
        policy_steps=POLICY_STEPS * policy_only if policy_steps is None else policy_steps,
        sweep=sweep,
        anchored=not absolute_poses,
    )
    from sonocue_train import cluster
    from sonocue_train.stages import build_bundle
    from sonocue_train.work import Work

    cluster.keep_freed_memory()
    with cluster.joined():
        with progress_bars() if cluster.is_leader() else Progress(disable=True) as progress:
            stages = Work(work or out.with_suffix(".work"))
            warnings = build_bundle(scans, out, stages, recipe, progress)
        if not cluster.is_leader():
            return
    notes.print(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB) and its card.")
    if not recipe.only:
        notes.print(f"Read {out.with_name(f'{out.stem}.report.html')} before you use it.")
    for warning in warnings:
        notes.print(warning)
