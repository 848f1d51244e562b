"""Makes the connector and the checkout's SDK importable with no install step, and gives the tests their fixtures."""

import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent
sys.path[:0] = [str(PROJECT), str(PROJECT / "../../sdk/python")]

from connector import Superset
from superset_server import PASSWORD, SupersetServer
from tributary_sdk.testing import FakeHost, Reply


@pytest.fixture
def server():
    return SupersetServer()


@pytest.fixture
def host(server):
    """A fake host whose source is `server`."""

    def answer(request):
        status, value = server.answer(request.path, request.params, request.headers.get("authorization"), request.body)
        return Reply(status=status, json=value)

    host = FakeHost(Superset, url="https://bi.test", options={"username": "admin"}, secrets={"password": PASSWORD})
    host.http.handle(answer)
    return host
