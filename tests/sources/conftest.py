import socket

import pytest
import typer
from typer.testing import CliRunner

from audi.cli.fetch import fetch, import_exports
from audi.config import days
from audi.config.settings import load_settings
from audi.simulator import Market
from audi.simulator.server import CLIENT_ID, Server
from sources.bigquery_server import BigQueryServer


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """A test that forgets to set a host fails here, before anything leaves the machine."""
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost"), f"{host} is not on loopback"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")
    for name in ("AUDI_PSS_CLIENT_ID", "AUDI_BIGQUERY_KEY", "DATABRICKS_RUNTIME_VERSION"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def small_market():
    return Market(dealers=3, days=3, troubles=False)


@pytest.fixture
def server(small_market, monkeypatch):
    """The market over HTTP. Today is the day that it serves."""
    with Server(small_market) as server:
        monkeypatch.setattr(days, "today", lambda: server.day)
        monkeypatch.setenv("AUDI_PSS_CLIENT_ID", CLIENT_ID)
        yield server


@pytest.fixture
def bigquery(monkeypatch):
    with BigQueryServer() as server:
        monkeypatch.setenv("AUDI_BIGQUERY_KEY", server.key)
        yield server


@pytest.fixture
def landing(tmp_path):
    return tmp_path / "landing"


@pytest.fixture
def configure(server, bigquery, landing):
    """Settings that lead to the two servers, with no waits."""

    def configure(sources=None, **settings):
        quick = {"requests_per_second": 0, "backoff_seconds": 0, "bigquery_url": bigquery.url}
        return load_settings(landing=landing, sources=server.sources | quick | (sources or {}), **settings)

    return configure


@pytest.fixture
def command():
    app = typer.Typer()
    app.command("fetch")(fetch)
    app.command("import")(import_exports)
    return lambda *arguments: CliRunner().invoke(app, [str(argument) for argument in arguments])
