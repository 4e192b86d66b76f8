"""Fixtures of the tests of what hooks capture."""

import pytest
from host_events import Host

from journal.hooks import error_log


@pytest.fixture
def no_hook_failed(db):
    yield
    assert error_log.recent(str(db)) == []


@pytest.fixture
def claude(db):
    return Host("claude", db)
