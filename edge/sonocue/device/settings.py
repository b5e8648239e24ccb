"""What a technician has chosen for this box."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints, model_validator

from sonocue.device.records import Name, Record
from sonocue.device.rig import Rig
from sonocue.encoder.provider import Provider


class Settings(Record):
    format: Literal[1] = 1
    name: Name = "sonocue"
    grabber: Annotated[str, StringConstraints(min_length=1, max_length=255)] | None = None
    provider: Provider = "cpu"
    # Left out while unused, so that an earlier release can still read the file.
    tracker: Rig | None = Field(default=None, exclude_if=lambda rig: rig is None)

    @property
    def rig(self) -> Rig | None:
        """None unless tracked mode is on."""
        return self.tracker if self.tracker and self.tracker.on else None

    @model_validator(mode="after")
    def _camera_is_not_the_grabber(self) -> Settings:
        if self.rig and self.rig.camera:
            camera, grabber = self.rig.camera.lower(), (self.grabber or "").lower()
            if grabber in camera or camera in grabber:
                raise ValueError(
                    "The probe's camera could be the scanner's grabber: choose the grabber first, "
                    "and another device as the camera."
                )
        return self
