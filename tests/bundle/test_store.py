import errno
import os
import shutil
import signal
import sys
from itertools import count

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sonocue.bundle import signature
from sonocue.bundle.archive import bundle_id
from sonocue.bundle.store import DEMO, Store
from sonocue.bundle.trial import Verdict
from sonocue.errors import InputError, NotFoundError

forks = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")


def killed(job):
    """Run it in a child process. Was that killed?"""
    if not (child := os.fork()):
        try:
            job()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def damage(tiny, model, member="atlas-0/a"):
    (file,) = tiny.folder.glob(f"{model.id}-*/{member}")
    file.write_bytes(b"rot")


def test_a_real_bundle_is_tested_activated_and_guides(signed, public_key, tmp_path):
    store, data = Store(tmp_path / "bundles", lambda: [public_key]), signed(1).read_bytes()
    with store.receive(len(data)) as upload:
        upload.write(data)
        model = upload.stage("cpu")
    assert (model.id, model.key_id) == (bundle_id(signed(1)), signature.key_id(public_key))
    assert "Serial number 1," in model.card
    assert store.load("cpu")[0] == DEMO
    store.activate(model.id)
    running, guide = store.load("cpu")
    assert (running, guide.bundle.manifest) == (model.id, model.manifest)


def test_a_fresh_store_has_the_demo_and_writes_nothing(tiny, bundle):
    shelf = tiny.store.shelf()
    assert (shelf.active.manifest, shelf.active.card) == (bundle.manifest, bundle.card)
    assert (shelf.active.id, shelf.previous, shelf.staged) == (DEMO, None, None)
    tiny.store.activate(DEMO)
    tiny.store.discard()
    assert tiny.store.load("cpu")[0] == DEMO
    assert not tiny.folder.exists()


def test_rollback_goes_there_and_back_and_only_two_are_kept(tiny):
    oldest, old, new = (tiny.install(serial) for serial in (1, 2, 3))
    for active, previous in ((old, new), (new, old)):
        tiny.store.activate(active.id)
        shelf = tiny.restart().shelf()
        assert (shelf.active, shelf.previous, shelf.staged) == (active, previous, None)
    with pytest.raises(NotFoundError):
        tiny.store.activate(oldest.id)
    tiny.stage(tiny.bundle(4))
    tiny.store.discard()
    assert {path.name[:16] for path in tiny.folder.iterdir()} == {old.id, new.id, "store.json"}


def test_a_rollback_does_not_lower_the_serial_to_beat(tiny):
    old, _ = tiny.install(1), tiny.install(3)
    tiny.store.activate(old.id)
    with pytest.raises(InputError, match="already holds 3"):
        tiny.install(2)


def test_the_serial_is_checked_again_after_the_self_test(tiny, monkeypatch):
    higher = tiny.stage(tiny.bundle(5))
    monkeypatch.setattr(
        "sonocue.bundle.admit.run_trial", lambda *_: tiny.store.activate(higher.id) or Verdict()
    )
    with pytest.raises(InputError, match="already holds 5"):
        tiny.stage(tiny.bundle(4))


def test_a_repeated_push_keeps_the_way_back_and_mends_damage(tiny):
    old, new = tiny.install(1), tiny.install(2)
    damage(tiny, new)
    tiny.install(2)
    shelf = tiny.store.shelf()
    assert (shelf.active, shelf.previous, shelf.staged) == (new, old, None)
    assert tiny.restart().load("cpu")[0] == new.id
    assert tiny.install(1) == old


def test_a_revoked_key_stops_a_return_until_the_bundle_is_signed_again(tiny):
    old, new = tiny.install(1), tiny.install(2)
    tiny.key = Ed25519PrivateKey.generate()
    tiny.keys = [signature.public_key(tiny.key)]
    assert tiny.store.load("cpu")[0] == new.id
    with pytest.raises(InputError, match=f"{old.key_id} has been revoked"):
        tiny.store.activate(old.id)
    damage(tiny, new)
    with pytest.raises(InputError, match=r"nor did model 1 .*revoked"):
        tiny.store.load("cpu")
    assert tiny.install(1).id == old.id == tiny.store.load("cpu")[0]


@pytest.mark.parametrize("member", ["manifest.json", "card.md", "atlas-0/a"])
def test_a_damaged_model_gives_way_to_the_previous_and_says_why(tiny, member):
    old, new = tiny.install(1), tiny.install(2)
    damage(tiny, new, member)
    assert tiny.restart().load("cpu")[0] == old.id
    assert tiny.store.shelf().previous.manifest is None
    with pytest.raises(InputError, match="files are damaged"):
        tiny.store.activate(new.id)
    shelf = tiny.restart().shelf()
    assert (shelf.active, shelf.previous.id) == (old, new.id)
    assert shelf.notice.startswith(f"Model 2 did not start (its {member} is damaged)")
    tiny.store.activate(old.id)
    assert tiny.store.shelf().notice is None


def test_with_both_damaged_nothing_runs_until_a_model_is_chosen(tiny):
    for model in (tiny.install(1), tiny.install(2)):
        shutil.rmtree(next(tiny.folder.glob(f"{model.id}-*")))
    with pytest.raises(InputError, match=r"Model 2 did not start .* nor did model 1"):
        tiny.restart().load("cpu")
    tiny.store.activate(DEMO)
    assert tiny.store.load("cpu")[0] == DEMO


@forks
def test_one_unfinished_start_is_forgiven_and_two_in_a_row_are_not(tiny, monkeypatch):
    old, new = tiny.install(1), tiny.install(2)

    def crash():
        monkeypatch.setattr("sonocue.bundle.model.Guide", die)
        tiny.restart().load("cpu")

    for crashes, running in ((1, new), (1, new), (2, old)):
        assert all(killed(crash) for _ in range(crashes))
        assert tiny.restart().load("cpu")[0] == running.id
    assert "stopped twice" in tiny.store.shelf().notice
    tiny.store.activate(new.id)
    assert tiny.store.load("cpu")[0] == new.id

    assert all(killed(crash) for _ in range(4))  # two of each model, and then no more
    with pytest.raises(InputError, match=r"stopped twice.*nor did model 1"):
        tiny.restart().load("cpu")


def test_a_disk_that_takes_no_writes_stops_neither_a_start_nor_a_fall_back(tiny, monkeypatch):
    old, new = tiny.install(1), tiny.install(2)

    def read_only(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(os, "mkdir", read_only)
    assert [tiny.restart().load("cpu")[0] for _ in range(3)] == [new.id] * 3
    damage(tiny, new)
    assert tiny.restart().load("cpu")[0] == old.id == tiny.store.shelf().active.id
    with pytest.raises(InputError, match="Read-only"):
        tiny.store.activate(DEMO)


def test_a_choice_made_during_a_failing_start_stands(tiny, monkeypatch):
    _, failing, chosen = tiny.install(1), tiny.install(2), tiny.stage(tiny.bundle(3))

    def guide(manifest):
        if manifest == failing.manifest:
            tiny.store.activate(chosen.id)
            raise RuntimeError("no")
        return manifest

    monkeypatch.setattr("sonocue.bundle.model.Guide", guide)
    assert tiny.store.load("cpu")[0] == chosen.id
    assert tiny.store.shelf().notice is None


@pytest.mark.parametrize(
    "text", ["", "{}", '{"format": 2, "active": null}', '{"active": {"folder": "../x"}}']
)
def test_a_damaged_record_deletes_nothing_and_runs_nothing_unchosen(tiny, text):
    tiny.install(1)
    (tiny.folder / "store.json").write_text(text)
    files = tiny.files()
    tiny.restart()
    assert tiny.files() == files
    staged = tiny.stage(tiny.bundle(2))
    for ask in (tiny.restart().shelf, lambda: tiny.store.load("cpu")):
        with pytest.raises(InputError, match="list of models is damaged"):
            ask()
    assert tiny.store.staged() == staged
    tiny.store.activate(staged.id)
    assert tiny.restart().load("cpu")[0] == staged.id


@forks
@pytest.mark.parametrize("serials", [(), (1, 2)])
def test_killed_at_any_step_the_box_comes_back_with_the_old_model_or_the_new(
    tiny, tmp_path, serials
):
    old = [DEMO, *(tiny.install(serial).id for serial in serials)][-1]
    tiny.folder.mkdir(exist_ok=True)
    pristine, path = tiny.folder.rename(tmp_path / "pristine"), tiny.unsigned(3)
    data, new, outcomes = tiny.sign(path), bundle_id(path), []

    def update(fatal_step):
        steps = count()

        def watch(event, _):
            if event.startswith(("open", "os.")) and next(steps) == fatal_step:
                die()

        sys.addaudithook(watch)
        tiny.store.activate(tiny.stage(data).id)
        tiny.store.load("cpu")

    for step in count():
        shutil.rmtree(tiny.folder, ignore_errors=True)
        shutil.copytree(pristine, tiny.folder)
        tiny.restart()
        if not killed(lambda step=step: update(step)):
            break
        shelf = tiny.restart().shelf()
        outcomes.append(tiny.store.load("cpu")[0])
        held = [model for model in (shelf.active, shelf.previous, shelf.staged) if model]
        assert all(model.manifest for model in held)
        assert tiny.store.shelf() == shelf
        left = {path.name[:16] for path in tiny.folder.iterdir()} - {"store.json"}
        assert left == {model.id for model in held} - {DEMO}
    assert outcomes == [old] * outcomes.count(old) + [new] * outcomes.count(new)
    assert min(outcomes.count(old), outcomes.count(new)) > 20


def test_everything_is_on_the_disk_before_the_record_names_it(tiny, monkeypatch):
    """A kill cannot show this, because the kernel still writes what it holds."""
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append(os.fstat(fd).st_ino))
    tiny.stage(tiny.bundle(1))
    *before, record, folder = synced
    inodes = {path: path.stat().st_ino for path in (tiny.folder, *tiny.folder.rglob("*"))}
    assert (record, folder) == (inodes.pop(tiny.folder / "store.json"), inodes[tiny.folder])
    assert set(inodes.values()) <= set(before)


def test_the_box_never_falls_forward_to_a_model_that_was_rolled_back(tiny):
    old, _ = tiny.install(1), tiny.install(2)
    tiny.store.activate(old.id)
    damage(tiny, old)
    with pytest.raises(InputError, match="Model 1 did not start"):
        tiny.restart().load("cpu")


def test_a_lost_record_is_not_taken_for_a_new_box(tiny):
    model = tiny.install(1)
    (tiny.folder / "store.json").unlink()
    with pytest.raises(InputError, match="lost"):
        tiny.restart().load("cpu")
    assert list(tiny.folder.glob(f"{model.id}-*"))


def test_a_rollback_to_a_damaged_model_is_refused(tiny):
    old, new = tiny.install(1), tiny.install(2)
    damage(tiny, old)
    with pytest.raises(InputError, match="files are damaged"):
        tiny.restart().activate(old.id)
    assert tiny.restart().shelf().active == new
