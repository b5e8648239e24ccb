import errno

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from sonocue.arrays import kernel


def double(x):
    return 2 * x


def is_cached():
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_file_that_a_power_cut_emptied_is_compiled_and_cached_again(cache, pattern):
    assert [is_cached(), is_cached()] == [False, True]
    next(cache.rglob(pattern)).write_bytes(b"")
    assert [is_cached(), is_cached()] == [False, True]


def test_a_full_disk_only_costs_time(cache, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert [is_cached(), is_cached()] == [False, False]
