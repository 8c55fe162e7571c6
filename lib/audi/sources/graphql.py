"""A patient, polite GraphQL client for one feed."""

import random
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from pydantic import SecretStr
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from audi.config.feeds import Feed, lookup
from audi.config.services import Sources
from audi.errors import AudiError
from audi.landing.writing import parsed

# After this many requests in a row have used up their tries unanswered, the service is taken to be down.
OUTAGE_REQUESTS = 20


def query_text(feed: Feed) -> str:
    """The feed's query, with {FIELDS} spelled out from its field paths."""
    tree: dict[str, Any] = {}

    def grow(root: dict[str, Any], group: str) -> None:
        for name, path in feed.fields[group].items():
            node = root
            for key in path.replace("[]", "").split("."):
                node = node.setdefault(key, {})
            if name in feed.fields:
                grow(node, name)

    def selection(node: dict[str, Any]) -> str:
        return "{ " + " ".join(f"{key} {selection(below)}" if below else key for key, below in node.items()) + " }"

    grow(tree, "document")
    # Paths start at data.<the query's own field>, which the text states together with its arguments.
    fields = {key: below for root in tree.get("data", {}).values() for key, below in root.items()}
    return feed.query.replace("{FIELDS}", selection(fields))


class _Transient(AudiError):
    """Another try may succeed."""


class _Unavailable(_Transient):
    """The service gave no GraphQL answer at all."""


class Client:
    """Threads share one: its rate, a Retry-After and a refusal hold for them all.

    It retries by itself because urllib3's Retry sees neither a body cut short nor `errors` under HTTP 200.
    """

    def __init__(self, url: str, headers: Mapping[str, str | SecretStr], feed: Feed, sources: Sources) -> None:
        self._url, self._host, self._sources = url, urlsplit(url).netloc, sources
        self._query = query_text(feed)
        self._declared = set(re.findall(r"\$(\w+)", self._query))
        self._secrets = {name: v.get_secret_value() for name, v in headers.items() if isinstance(v, SecretStr)}
        for name, value in self._secrets.items():
            if not (value.isascii() and value.isprintable()):
                raise AudiError(f"the {name} credential holds a line break or another character that no header can")
        if sources.ca_bundle and not sources.ca_bundle.exists():
            raise AudiError(f"{sources.ca_bundle}: no such file (setting sources.ca_bundle)")
        self._session = requests.Session()
        self._session.headers.update({name: str(value) for name, value in headers.items()} | self._secrets)
        self._session.mount(url, HTTPAdapter(pool_maxsize=sources.concurrency))
        self._lock = threading.Lock()
        self._next_start = 0.0
        self._unanswered = 0
        self._stopped = threading.Event()
        self._stop_reason = ""

    def close(self) -> None:
        self._stop("interrupted")
        self._session.close()

    def ask(self, **variables: Any) -> dict[str, Any]:
        """The answer's `data`, as a document. The rest is left behind: it may echo the request's headers."""
        body = {"query": self._query, "variables": {k: v for k, v in variables.items() if k in self._declared}}
        for attempt in range(self._sources.attempts):
            if attempt:
                backoff = self._sources.backoff_seconds * 2 ** (attempt - 1) * random.uniform(1, 1.5)
                self._stopped.wait(min(backoff, self._sources.max_wait_seconds))
            self._wait_for_turn()
            try:
                document = self._post(body)
            except _Transient as error:
                failure = error
            else:
                self._unanswered = 0
                return document
        with self._lock:
            self._unanswered = self._unanswered + 1 if isinstance(failure, _Unavailable) else 0
            if self._unanswered >= OUTAGE_REQUESTS:
                self._stop(f"gave up, as {OUTAGE_REQUESTS} requests in a row to {self._host} had failed")
        raise failure

    def _wait_for_turn(self) -> None:
        rate = self._sources.requests_per_second
        while not self._stopped.is_set():
            with self._lock:
                wait = self._next_start - time.monotonic()
                if wait <= 0:
                    self._next_start = time.monotonic() + (1 / rate if rate else 0)
                    return
            self._stopped.wait(wait)
        raise AudiError(self._stop_reason)

    def _stop(self, reason: str) -> AudiError:
        self._stop_reason = reason
        self._stopped.set()
        return AudiError(reason)

    def _post(self, body: dict[str, Any]) -> dict[str, Any]:
        try:
            response = self._session.post(
                self._url,
                json=body,
                timeout=self._sources.timeout_seconds,
                verify=str(self._sources.ca_bundle) if self._sources.ca_bundle else True,
                allow_redirects=False,  # a redirect would carry the secret header to another host
            )
        except requests.Timeout:
            raise _Unavailable(f"{self._host} was silent for {self._sources.timeout_seconds:g} s") from None
        except requests.RequestException as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise self._stop(f"the certificate of {self._host} is not trusted; see sources.ca_bundle") from None
            raise _Unavailable(f"the connection to {self._host} failed ({type(error).__name__})") from None

        status, document = response.status_code, parsed(response.content)
        answered = f"{self._host} answered HTTP {status}"
        if status in (401, 403):
            refused = f"the {', '.join(self._secrets)} credential" if self._secrets else "this client"
            raise self._stop(f"{self._host} refused {refused} (HTTP {status})")
        if status in (408, 429) or status >= 500:
            self._honour(response.headers.get("Retry-After", "0"))
            raise _Unavailable(answered)
        if errors := lookup(document, "errors"):
            answered += f" with the error {self._quote(lookup(document, 'errors[].message') or [errors])}"
        if status != 200:
            raise AudiError(answered)
        if errors or not isinstance(lookup(document, "data"), dict):
            raise _Transient(answered if errors else f"{answered} with no GraphQL data")
        return {"data": document["data"]}

    def _honour(self, retry_after: str) -> None:
        with suppress(InvalidHeader):
            seconds = Retry().parse_retry_after(retry_after)
            if seconds > self._sources.max_wait_seconds:
                raise self._stop(f"{self._host} asks for a wait longer than sources.max_wait_seconds; try later")
            with self._lock:
                self._next_start = max(self._next_start, time.monotonic() + seconds)

    def _quote(self, messages: list[Any]) -> str:
        text = str(messages[0])
        for value in self._secrets.values():
            text = text.replace(value, "***")
        return repr(text[:300])
