import errno
import sqlite3

import pytest

from pessimix.shortcuts.cache import cached


def test_a_full_disk_is_called_one_and_the_rerun_goes_on_from_there(tmp_path, monkeypatch):
    computed, connect = [], sqlite3.connect

    def compute(numbers):
        computed.extend(numbers)
        return ["x" * 2000] * len(numbers)

    def cramped(*arguments, **options):
        (store := connect(*arguments, **options)).execute("pragma max_page_count = 12")
        return store

    with monkeypatch.context() as patch, pytest.raises(OSError) as caught:
        patch.setattr(sqlite3, "connect", cramped)
        cached(tmp_path, "Working", None, range(50), compute, 5)
    assert caught.value.errno == errno.ENOSPC and len(computed) > 5
    assert cached(tmp_path, "Working", None, range(50), compute, 5) == ["x" * 2000] * 50
    assert len(computed) == 55  # only the chunk that did not fit is done again
