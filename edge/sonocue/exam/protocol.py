"""The views of an exam, in order. Scans state them, and a bundle carries them on."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sonocue.errors import require_one_of

NO_VIEW = "no_view"


class Protocol(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    views: dict[str, str] = Field(min_length=1, description="Each view's name and its wording")
    home: str = Field(description="The view that a lost operator goes back to")
    sides: tuple[str, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _home_is_a_view(self) -> Protocol:
        if self.home not in self.views or NO_VIEW in self.views:
            raise ValueError(f"home must be one of the views, and no view may be {NO_VIEW!r}")
        return self

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.views, NO_VIEW)

    def require(self, side: str, views: Iterable[str]) -> None:
        self.side_index(side)
        for view in views:
            self.view_index(view)

    def view_index(self, view: str) -> int:
        require_one_of("view", view, self.views)
        return list(self.views).index(view)

    def side_index(self, side: str) -> int:
        require_one_of("side", side, self.sides)
        return self.sides.index(side)
