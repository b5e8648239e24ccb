"""Model updates, and the keys that vouch for them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import StringConstraints
from starlette.requests import ClientDisconnect

from sonocue.bundle.store import MAX_PACKED_BYTES, Model, demo_model
from sonocue.device.memory import release_freed
from sonocue.device.records import Name
from sonocue.device.roles import Role
from sonocue.errors import BusyError, InputError, NotFoundError
from sonocue.service.box import Box
from sonocue.web.api.callers import FILE_BODY, Body, Visiting, routes
from sonocue.web.api.people import Named

maintainers, technicians = routes(Role.MAINTAINER), routes(Role.TECHNICIAN)
SILENCE_S = 30.0  # after which an upload that has stopped gives way to the next


class Choice(Body):
    id: Annotated[str, StringConstraints(max_length=64)]


class Permission(Body):
    allowed: bool


class NewKey(Body):
    name: Name
    key: Annotated[str, StringConstraints(max_length=4000)]


@dataclass(frozen=True)
class ModelSeen:
    id: str
    serial: int | None
    simulated: bool
    allowed: bool
    key_id: str | None
    card_html: str
    damaged: bool


@dataclass(frozen=True)
class Models:
    active: ModelSeen | None
    previous: ModelSeen | None
    staged: ModelSeen | None
    demo: ModelSeen
    running: str | None
    loading: bool
    exam_open: bool
    receiving: bool
    notice: str | None
    limit_bytes: int
    pinned: bool


@maintainers.get("/models")
def models(visit: Visiting) -> Models:
    """`active` becomes `running` once no exam is open."""
    box = visit.box
    loading, running = box.loading, box.running  # in this order, so that neither is out of date
    known, notice = _shelved(box)
    active, previous, staged, demo = (_seen(box, model) if model else None for model in known)
    assert demo
    return Models(
        *(active, previous, staged, demo),
        running=running.id if running else None,
        loading=loading,
        exam_open=box.exam_open,
        receiving=box.store.receiving,
        notice=notice,
        limit_bytes=MAX_PACKED_BYTES,
        pinned=box.pinned.bundle is not None,
    )


@maintainers.put("/models/staged", openapi_extra=FILE_BODY)
async def upload(visit: Visiting, request: Request) -> Models:
    """Send a signed bundle. The answer comes once it has passed every check and its self-test."""
    box, size = _unpinned(visit.box), int(request.headers.get("content-length", 0))
    stack = ExitStack()  # entered and left on a worker, since both touch the disk
    stack.callback(release_freed)  # the loop does not, while it guides
    try:
        incoming = await run_in_threadpool(lambda: stack.enter_context(box.store.receive(size)))
        async for chunk in _chunks(request):
            await run_in_threadpool(incoming.write, chunk)
        model = await run_in_threadpool(incoming.stage, box.config.settings.provider)
    except InputError as error:
        await run_in_threadpool(visit.note, f"Had an upload refused: {error}")
        raise
    finally:
        await run_in_threadpool(stack.close)
    await run_in_threadpool(visit.note, f"Uploaded {_title(model)}, signed by {model.key_id}")
    return await run_in_threadpool(models, visit)


@maintainers.delete("/models/staged")
def discard(visit: Visiting) -> Models:
    visit.box.store.discard()
    visit.note("Discarded the staged model")
    return models(visit)


@maintainers.put("/models/active")
def activate(visit: Visiting, body: Choice) -> Models:
    """The staged model, the previous one (a rollback), or `demo`."""
    box = _unpinned(visit.box)
    box.store.activate(body.id)
    box.refresh()
    visit.note(f"Activated {_title(box.store.shelf().active)}")
    return models(visit)


@technicians.put("/models/{model_id}/allowed")
def allow(visit: Visiting, model_id: str, body: Permission) -> Models:
    """Let a simulation-only model cue from this scanner, or stop it at once."""
    box = visit.box
    model = next((one for one in _shelved(box)[0] if one and one.id == model_id), None)
    if model is None or model.manifest is None:
        raise NotFoundError("That model is no longer on the box: reload the page.")
    box.allow(model.manifest, body.allowed)
    visit.note(f"{'Allowed' if body.allowed else 'Disallowed'} {_title(model)} on this scanner")
    return models(visit)


@maintainers.get("/keys")
def keys(visit: Visiting) -> list[Named]:
    return [Named(key.id, key.name) for key in visit.box.keys.enrolled()]


@technicians.post("/keys")
def enrol(visit: Visiting, body: NewKey) -> Named:
    """`key` is the text of a .pub file from `sonocue bundle keygen`."""
    key = visit.box.keys.enrol(body.name, body.key)
    visit.note(f"Enrolled the key “{key.name}” ({key.id})")
    return Named(key.id, key.name)


@technicians.delete("/keys/{key_id}", status_code=204)
def revoke(visit: Visiting, key_id: str) -> None:
    key = visit.box.keys.revoke(key_id)
    visit.note(f"Revoked the key “{key.name}” ({key.id})")


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    """It just ends if the sender goes, and the store then finds the file short."""
    stream = request.stream()
    try:
        while chunk := await asyncio.wait_for(anext(stream, b""), SILENCE_S):
            yield chunk
    except ClientDisconnect, TimeoutError:
        return


def _unpinned(box: Box) -> Box:
    if box.pinned.bundle:
        raise BusyError("This box was started with --bundle: start it without, to update it here.")
    return box


def _shelved(box: Box) -> tuple[list[Model | None], str | None]:
    """The active, previous, staged and demo models, and anything to be said about them."""
    demo = demo_model()
    if box.pinned.bundle and (running := box.running):
        bundle = running.guide.bundle
        return [Model(running.id, bundle.manifest, bundle.card, None), None, None, demo], None
    try:
        shelf = box.store.shelf()
    except InputError as error:
        return [None, None, box.store.staged(), demo], str(error)
    return [shelf.active, shelf.previous, shelf.staged, demo], shelf.notice


def _seen(box: Box, model: Model) -> ModelSeen:
    if (manifest := model.manifest) is None:
        return ModelSeen(model.id, None, False, False, model.key_id, "", damaged=True)
    try:
        allowed = box.allows(manifest)
    except InputError:  # safe mode says why
        allowed = False
    facts = manifest.serial, manifest.simulated, allowed, model.key_id, _html(model.card)
    return ModelSeen(model.id, *facts, damaged=False)


@lru_cache(4)
def _html(card: str) -> str:
    """With no raw HTML, link, image or attribute."""
    from markdown_it import MarkdownIt  # here, since a box at work has no need of it

    markdown = MarkdownIt("zero").enable(["heading", "table", "list", "emphasis", "backticks"])
    tokens = markdown.parse(card)
    for token in tokens:
        token.attrs = {}
    return str(markdown.renderer.render(tokens, markdown.options, {}))


def _title(model: Model) -> str:
    return f"serial {model.manifest.serial if model.manifest else 'unknown'} ({model.id})"
