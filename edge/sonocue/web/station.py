"""All that the page needs from the appliance behind it."""

import typing

from fastapi import Depends
from fastapi.requests import HTTPConnection

from sonocue.exam.events import Request
from sonocue.exam.protocol import Protocol
from sonocue.exam.saved import SavedViews
from sonocue.guidance.cues import Cue
from sonocue.snapshot import Snapshot


class Station(typing.Protocol):
    """Called from the server's threads while the guidance loop runs on its own."""

    @property
    def protocol(self) -> Protocol:
        """The bundle's sides and views."""

    @property
    def can_return(self) -> bool:
        """True if the bundle can guide back to a saved view."""

    @property
    def can_practise(self) -> bool:
        """True if practice could start now."""

    @property
    def snapshot(self) -> Snapshot:
        """The loop's latest result. The loop swaps it whole, so reading needs no lock."""

    @property
    def simulated(self) -> bool:
        """True if the patient is always the phantom. A snapshot says when it is for practice."""

    @property
    def managed(self) -> bool:
        """True for a box, which has the staff's page too."""

    @property
    def manual(self) -> bool:
        """True while a visitor holds the simulated probe."""

    @property
    def collar_trouble(self) -> str | None:
        """What is wrong with the collar, if anything is."""

    def saved_views(self, practice: bool) -> SavedViews:
        """Where views are saved, in practice or out of it."""

    def ring(self) -> list[tuple[int, int, int]]:
        """The 16 RGB values that the collar is drawing now."""

    def vibrating(self) -> bool:
        """True while the collar's actuator runs."""

    def ask(self, request: Request) -> None:
        """Leave a request, which the loop takes up in its turn."""

    def take_over(self, manual: bool) -> None:
        """Give the probe to the visitor, or back to the simulated operator."""

    def steer(self, move: Cue | None) -> None:
        """Move the probe as this cue asks. The move lapses after 0.3 s unless it is repeated."""


async def _station(connection: HTTPConnection) -> Station:
    station: Station = connection.app.state.station_for(connection)
    return station


Current = typing.Annotated[Station, Depends(_station)]
"""The station at this moment, for a caller who may see it."""
