import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from audi.simulator import server as simulated
from audi.simulator.server import CLIENT_ID, Faults, Server
from audi.sources import fetch, graphql
from sources.bigquery_server import private_key


@pytest.fixture
def waits(monkeypatch):
    """The client's waits, on a clock that only they move."""
    waits = []

    class Event(graphql.threading.Event):
        def wait(self, seconds):
            waits.append(seconds)

    monkeypatch.setattr(graphql, "threading", SimpleNamespace(Event=Event, Lock=graphql.threading.Lock))
    monkeypatch.setattr(graphql, "time", SimpleNamespace(monotonic=lambda: sum(waits)))
    monkeypatch.setattr(graphql, "random", SimpleNamespace(uniform=min))
    return waits


def problem(settings):
    return fetch(settings, ["pss_dealers"]).feeds["pss_dealers"].error


def test_back_off_doubles_up_to_the_longest_wait(configure, server, waits):
    server.faults = Faults(mishaps=("503",) * 4)
    assert problem(configure({"backoff_seconds": 1, "max_wait_seconds": 5})) is None
    assert waits == [1, 2, 4, 5]


def test_retry_after_is_honoured(configure, server, waits):
    server.faults = Faults(mishaps=("429",), retry_after="7")
    assert problem(configure({"backoff_seconds": 1})) is None
    assert sum(waits) == 7


def test_a_retry_after_beyond_the_longest_wait_ends_the_feed(configure, server):
    server.faults = Faults(mishaps=("429",), retry_after="3600")
    assert "max_wait_seconds" in problem(configure())
    assert server.requests.total() == 1


def test_the_rate_holds_for_retries_too(configure, server, waits):
    server.faults = Faults(mishaps=("503", "errors"))
    assert problem(configure({"requests_per_second": 4})) is None
    assert sum(waits) == 0.5


@pytest.mark.parametrize(
    ("faults", "message", "tries"),
    [
        (Faults(mishaps=("errors",) * 2), "HTTP 200 with the error 'upstream timed out'", 2),
        (Faults(mishaps=("cut_short",) * 2), "the connection to", 2),
        (Faults(mishaps=("400",) * 2), "HTTP 400 with the error 'try again'", 2),  # the second asks only for ids
        (Faults(mishaps=("404",)), "HTTP 404 with the error 'try again'", 1),
        (Faults(mishaps=("307",)), "HTTP 307", 1),
    ],
)
def test_a_failure_is_named_and_lands_nothing(configure, server, landing, faults, message, tries):
    server.faults = faults
    assert message in problem(configure({"attempts": 2}))
    assert server.requests.total() == tries
    assert not landing.exists()


def test_silence_times_out(configure, server):
    server.faults = Faults(latency_seconds=5)
    assert "was silent for 0.05 s" in problem(configure({"attempts": 1, "timeout_seconds": 0.05}))


def test_an_echoed_secret_is_hidden(configure, server, monkeypatch):
    monkeypatch.setattr(server, "reply", lambda *_: simulated._error(200, f"no quota for {CLIENT_ID}"))
    assert problem(configure()).endswith("'no quota for ***'")


def test_a_service_that_is_down_is_not_asked_for_every_item(configure, server):
    dealers = [f"99Z{number:02}" for number in range(50)]
    server.faults = Faults(failing=dealers)
    report = fetch(configure({"extra_dealers": dealers, "attempts": 1, "concurrency": 1}), ["onegraph_inventory"])
    assert list(report.feeds["onegraph_inventory"].failures) == dealers
    assert server.requests.total() == graphql.OUTAGE_REQUESTS


def test_a_certificate_is_trusted_only_through_the_bundle(configure, small_market, tmp_path):
    key = serialization.load_pem_private_key(private_key().encode(), None)
    name, now = x509.Name.from_rfc4514_string("CN=simulator"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    bundle = tmp_path / "simulator.pem"
    bundle.write_bytes(certificate.public_bytes(serialization.Encoding.PEM) + private_key().encode())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(bundle)
    secure = Server(small_market)
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    with secure:
        address = {"pss_url": secure.sources["pss_url"].replace("http:", "https:")}
        assert "is not trusted" in problem(configure(address))
        assert problem(configure(address | {"ca_bundle": bundle})) is None
