from contextlib import ExitStack

import pytest
import sync_stress

from journal import Journal


@pytest.fixture
def remote(tmp_path):
    return sync_stress.bare_remote(tmp_path / "remote.git")


@pytest.fixture
def machine(tmp_path, remote):
    """Returns the journal of a machine that has named the remote."""
    with ExitStack() as stack:

        def make(name, **options):
            j = stack.enter_context(Journal(tmp_path / f"{name}.db"))
            j.sync_init(remote, **options)
            return j

        yield make
