"""Loads the model that the box should be running."""

import logging
from dataclasses import dataclass
from pathlib import Path

from sonocue.bundle.archive import bundle_id, open_bundle
from sonocue.bundle.store import Store
from sonocue.encoder.provider import Provider
from sonocue.errors import InputError, one_line
from sonocue.guide import Guide


@dataclass(frozen=True)
class Running:
    id: str
    guide: Guide
    provider: Provider  # the one that was asked for


def load(
    store: Store, pinned: Path | None, provider: Provider, now: Running | None
) -> Running | str:
    """The model, or why there is none. It takes seconds, so it is kept out of the loop."""
    try:
        if now and now.provider == provider and (pinned or now.id == store.shelf().active.id):
            return now
        if pinned:
            guide = Guide(open_bundle(pinned, provider))
            return Running(bundle_id(pinned), guide, provider)
        return Running(*store.load(provider), provider)
    except InputError as error:
        return str(error)
    except Exception as error:  # the page must stay up, or nobody could send another model
        logging.getLogger(__name__).exception("The model did not load")
        return f"The model did not load ({one_line(error)}): activate another."
