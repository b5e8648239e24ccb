"""What the maker of a bundle must be told about it."""

from sonocue.bundle.archive import Bundle
from sonocue.bundle.selftest import self_test
from sonocue.errors import InputError
from sonocue_train.survey import Survey


def refusals(bundle: Bundle, gaps: list[str]) -> list[str]:
    """`gaps` say why any side and axis has no self-test clip."""
    try:
        self_test(bundle)
    except InputError as error:
        return [
            "It works with --bundle, but a box will refuse it as an update.",
            *([f"No self-test clip for {gap}." for gap in gaps] or [str(error)]),
            "Train for longer or on more scans, or give --clips-only more unseen scans.",
        ]
    return []


def withheld_tilts(bundle: Bundle) -> list[str]:
    return [
        f"The model will not plan a {axis}, since the held-out subjects do not show that it can "
        "judge one: scan more subjects, and tilt the probe both ways."
        for axis in bundle.manifest.thresholds.withheld
    ]


def still_labels(bundle: Bundle, survey: Survey) -> list[str]:
    views = list(bundle.manifest.protocol.views)
    return [
        f"The probe hardly moved while {views[view]} was labelled, so the model takes one pose for "
        "the whole view: label frames from all over it."
        for view in survey.pinpoints
    ]


def since(start: Bundle, bundle: Bundle) -> list[str]:
    """For a bundle whose encoder was trained on from that of `start`."""
    cautions = ["If --start trained on a subject held out here, the report flatters."]
    if start.examiner and not bundle.examiner:
        cautions.append("--start had an examiner, and this has none: add one with --examiner-only.")
    if start.policy and not bundle.policy:
        cautions.append("--start had a policy, and this has none: add one with --policy-only.")
    return cautions
