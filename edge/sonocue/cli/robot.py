"""`sonocue robot`."""

import signal
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocue.cli.console import BundleOption, JsonOption, notes, print_json, results
from sonocue.cli.record import require_devices
from sonocue.cli.recording import SideOption
from sonocue.cli.screen import (
    DEFAULT_STATE,
    GrabberOption,
    OwnProfileOption,
    StateOption,
    own_profile,
)
from sonocue.errors import InputError, field_problem, require_one_of

if TYPE_CHECKING:
    from sonocue.device.rig import Rig

_TARGET = "FlangeTarget"


def robot(
    side: SideOption,
    task: Annotated[str, typer.Option(help="A view, or sweep.")],
    tracker: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where the robot reports pose and force.")
    ],
    send_to: Annotated[
        str, typer.Option(metavar="HOST:PORT", help=f"Where it takes the transform {_TARGET}.")
    ],
    device: Annotated[str, typer.Option(metavar="NAME", help="The flange's transform.")],
    force_device: Annotated[str, typer.Option(metavar="NAME", help="The force SENSOR.")],
    calibration: Annotated[Path, typer.Option(help="As for `record`: the flange is the marker.")],
    lag_ms: Annotated[int, typer.Option(help="The video's lag, as `record` measures it.")],
    bench_phantom: Annotated[
        bool, typer.Option("--bench-phantom", help="No person is within the robot's reach.")
    ] = False,
    most_force_n: Annotated[int, typer.Option(min=1, max=20, help="It holds above this.")] = 10,
    most_s: Annotated[int, typer.Option(min=1, max=600, help="It gives up after this.")] = 60,
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="A camera on the probe. It is not stored.")
    ] = None,
    profile: OwnProfileOption = None,
    grabber: GrabberOption = None,
    state: StateOption = DEFAULT_STATE,
    bundle: BundleOption = None,
    as_json: JsonOption = False,
) -> None:
    """Lead a robot through one task on a bench phantom. It is not for use on people."""
    if not bench_phantom:
        raise InputError("This moves a robot, and is not for use on people: add --bench-phantom.")

    import numpy as np

    from sonocue.bundle.archive import open_bundle
    from sonocue.bundle.selftest import self_test
    from sonocue.capture.grabber import Grabber
    from sonocue.device.allowed import is_allowed
    from sonocue.scans.recording.tracker import parse_address
    from sonocue.screen.profile import read_profile
    from sonocue.tracked.bench import Bench
    from sonocue.tracked.guide import NO_POLICY, TrackedGuide
    from sonocue.tracked.live import LiveSensors
    from sonocue.tracked.robot import Robot
    from sonocue.tracked.targets import Targets

    address, opened = parse_address(send_to), open_bundle(bundle)
    if opened.policy is None:
        raise InputError(NO_POLICY)
    require_one_of("task", task, opened.policy.tasks)
    opened.manifest.protocol.side_index(side)
    rig = _rig(
        calibration,
        address=tracker,
        device=device,
        force_device=force_device,
        lag_ms=lag_ms,
        camera=camera,
    )
    if not is_allowed(state.expanduser(), opened.manifest):
        raise InputError(
            "This model was trained on simulation alone: "
            "allow it first, with `sonocue allow` and the same --bundle."
        )
    profile = profile or own_profile(state)
    screen = read_profile(profile).trusted(f"The profile {profile}")
    require_devices(grabber, camera)
    self_test(opened)

    with ExitStack() as stack:
        keep = stack.enter_context
        sensors = keep(closing(LiveSensors(rig, robot=True)))
        guide = TrackedGuide(opened, sensors)
        bench = Bench(guide, sensors, keep(Grabber(grabber, screen.screen)), screen, notes.print)
        bench.require_readings()
        targets = keep(Targets(address, _TARGET))
        notes.print("Weigh the probe: hold it in the air, and fan and rock it 20° each way.")
        bench.weigh()
        if not typer.confirm("Weighed. Put it on the phantom and stand clear. Start?", err=True):
            raise InputError("Nothing was sent to the robot.")
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            stack.callback(signal.signal, stop, signal.signal(stop, lambda *_: bench.stop()))
        arm = Robot(np.array(rig.calibration.probe_to_marker), most_force_n)
        outcome = bench.run(arm, targets, side, task, most_s)
    if as_json:
        print_json(asdict(outcome))
    else:
        results.print(
            f"{outcome.ended}\n{outcome.targets:,} targets in {outcome.time_s:.1f} s, "
            f"with a peak force of {outcome.peak_force_n:.1f} N.",
            soft_wrap=True,
        )
    raise typer.Exit(0 if outcome.done else 1)


def _rig(calibration: Path, **options: object) -> Rig:
    from pydantic import ValidationError

    from sonocue.device.rig import Rig
    from sonocue.scans.recording.setup import Calibration, read_model

    if options["device"] == _TARGET:  # a relay would hand each target back as a measurement
        raise InputError(f"{_TARGET} is what is sent: give --device the flange's measured pose.")
    try:
        return Rig.model_validate(options | {"calibration": read_model(Calibration, calibration)})
    except ValidationError as error:
        raise InputError(field_problem(error.errors()[0])) from error
