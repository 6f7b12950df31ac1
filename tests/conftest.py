from contextlib import ExitStack

import pytest

from support.server import Server


@pytest.fixture
def start_server(tmp_path):
    """Starts a server with the given flags, working in tmp_path, and stops it after the test."""
    with ExitStack() as servers:
        yield lambda *flags: servers.enter_context(Server(tmp_path, *flags))


@pytest.fixture
def server(start_server):
    """A new, empty server for one test."""
    return start_server()
