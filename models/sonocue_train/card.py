"""The model card: what a bundle is made of, and what its own validation measured."""

import re

from torch import nn

from sonocue.bundle.manifest import Manifest
from sonocue.planner.atlas import Atlas
from sonocue.scans.format import ScanInfo
from sonocue.tracked.policy import Terms
from sonocue_train.fidelity import Fidelity
from sonocue_train.frames import Frames
from sonocue_train.network import STATE_SIZE, weight_count
from sonocue_train.policy.examples import Examples
from sonocue_train.recipe import Recipe
from sonocue_train.school import Graduate

_SIMULATED = """
**This model was trained on simulation alone.** Its figures say nothing about people.
"""
_QUESTIONS = {
    "facing": "Frames told from their mirror image, given the side",
    "ranking": "Pairs of frames ranked rightly",
    "returning": "Pairs rightly judged to be within 3.5 mm and 6° or not",
}


def model_card(
    manifest: Manifest,
    scans: list[ScanInfo],
    frames: Frames,
    graduate: Graduate,
    atlases: list[Atlas],
    fidelity: dict[str, Fidelity],
    cosine_to_teacher: float | None,
) -> str:
    protocol, canvas = manifest.protocol, manifest.canvas
    runs = "\n".join(
        f"| {name} | {one.view_accuracy:.1%} | {one.cosine:.3f} | {one.shared:.0%} |"
        for name, one in fidelity.items()
    )
    taught = ""
    if cosine_to_teacher is not None:
        taught = f"\nThe mean cosine to the teacher's states is {cosine_to_teacher:.3f}.\n"
    widths, depths = zip(*(scan.size_mm for scan in scans), strict=True)
    return f"""\
# Model card

Serial number {manifest.serial}, format {manifest.format}. It guides a linear probe to these views,
for research and training. It is not a medical device, and a view reached is not a diagnosis.
{_SIMULATED if manifest.simulated else ""}
- Views: {"; ".join(protocol.views.values())}
- Sides: {", ".join(protocol.sides)}

## Data

| | |
|---|---|
{_sources(scans)}
| Frames | {frames.recorded.sum():,}, {frames.marked[frames.recorded].mean():.1%} labelled |
| Virtual frames, resliced from those | {(~frames.recorded).sum():,} |
| Held out for validation, by subject | {frames.held_out.sum():,} frames |
| Image width | {min(widths):g} to {max(widths):g} mm |
| Image depth | {min(depths):g} to {max(depths):g} mm |

## Model

| | |
|---|---|
| Input | the top {canvas.depth_mm:g} mm of the middle {canvas.width_mm:g} mm, \
at {canvas.pixel_mm:g} mm a pixel; nothing beyond that is seen |
| Encoder | {weight_count(graduate.encoder):,} weights; convolutions in int8 |
| Training | {graduate.schooling} |
| Atlas | {sum(len(atlas.index) for atlas in atlases):,} states of {STATE_SIZE} bytes |
| Recognised | a cosine of at least {manifest.thresholds.recognised} to a stored state |

## Validation

Single frames of the held-out subjects, in float under torch and in int8 on each runtime that can
run it. These are not figures for guidance: `sonocue eval` measures that.

| Runtime | Right label, given or spread by pose | Cosine to the float state | Same ten neighbours |
|---|---|---|---|
{runs}
{taught}"""


def restated(card: str, manifest: Manifest) -> str:
    """With what can change after the encoder is trained: the serial number and withheld tilts."""
    tilts = " and ".join(manifest.thresholds.withheld)
    withheld = tilts and f"- Withheld: {tilts}, which it could not be shown to judge\n"
    card = re.sub(r"(?m)^(- Sides: .*\n)(- Withheld: .*\n)?", rf"\1{withheld}", card, count=1)
    return re.sub(r"Serial number \d+", f"Serial number {manifest.serial}", card, count=1)


def with_section(card: str, section: str) -> str:
    """In place of any that has its heading."""
    heading = section.split("\n")[1]
    return re.sub(rf"(?s)\n{heading}\n.*?(?=\n## |\Z)", "", card) + section


def examiner_card(
    scans: list[ScanInfo],
    frames: Frames,
    recipe: Recipe,
    examiner: nn.Module,
    rights: dict[str, float],
) -> str:
    return f"""
## Examiner

It checks orientation, ranks the frames of a view, and finds the way back to a saved one. The shares
are for its float weights, on the held-out subjects.

| | |
|---|---|
{_sources(scans)}
| Frames | {frames.recorded.sum():,}, with {frames.held_out.sum():,} held out |
| Networks | {weight_count(examiner):,} weights; convolutions in int8 |
| Training | {recipe.examiner_steps:,} steps of {recipe.examiner_groups} groups |
""" + "".join(f"| {_QUESTIONS[name]} | {right:.1%} |\n" for name, right in rights.items())


def policy_card(
    scans: list[ScanInfo],
    examples: Examples,
    recipe: Recipe,
    terms: Terms,
    figures: dict[str, float],
) -> str:
    inputs = ["ultrasound", "poses" if terms.anchored else "absolute poses"]
    inputs += ["camera"] * terms.camera + ["force"] * terms.force
    return f"""
## Policy

It guides in tracked mode. The last two rows are for single frames of the held-out subjects.

| | |
|---|---|
{_sources(scans)}
| Frames | {len(examples.scan):,}, with {examples.held_out.sum():,} held out |
| Tasks | {", ".join(terms.tasks)} |
| Inputs | {", ".join(inputs)} |
| Training | {recipe.policy_steps:,} steps |
| Median error in slide, sweep and turn, near a view | {figures["miss_mm"]:.1f} mm |
| Termination, at {terms.threshold} | {figures["precision"]:.1%} of the frames that it passes \
show the view, and it passes {figures["recall"]:.1%} of those that do |
"""


def _sources(scans: list[ScanInfo]) -> str:
    return f"""\
| Subjects | {len({scan.subject for scan in scans}):,} |
| Scans | {len(scans):,}, of which {sum(scan.simulated for scan in scans):,} are simulated |"""
