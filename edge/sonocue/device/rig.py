"""The sensors on a tracked probe, as a technician declares them."""

from typing import Annotated

from pydantic import Field, StringConstraints, model_validator

from sonocue.device.records import Record
from sonocue.scans.recording.setup import Calibration
from sonocue.scans.recording.tracker import parse_address

_PRINTABLE = r"^[ -~]+$"
_Device = Annotated[str, StringConstraints(max_length=20, pattern=_PRINTABLE)]  # OpenIGTLink's
_Text = Annotated[str, StringConstraints(max_length=255, pattern=_PRINTABLE)]


class Rig(Record):
    on: bool = True
    address: _Text  # an OpenIGTLink server, as HOST:PORT
    device: _Device
    calibration: Calibration
    lag_ms: int = Field(ge=-200, le=600)  # the video's, behind the tracker
    force_device: _Device | None = None
    camera: _Text | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Rig:
        parse_address(self.address)
        if self.force_device and not self.calibration.force_to_probe:
            raise ValueError(
                "The force sensor's axes are unknown: add force_to_probe to the calibration."
            )
        return self

    def __str__(self) -> str:
        return (
            f"{self.device} at {self.address}, lag {self.lag_ms} ms, "
            f"force {self.force_device or 'none'}, camera {self.camera or 'none'}"
        )
