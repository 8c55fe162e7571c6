"""A patient, polite GraphQL client for one service."""

import random
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from pydantic import SecretStr
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from audi.config.feeds import lookup
from audi.config.services import Sources
from audi.errors import AudiError
from audi.landing.writing import parsed
from audi.sources.partial_answers import Answer, FieldError

# After this many requests in a row have used up their tries unanswered, the service is taken to be down.
OUTAGE_REQUESTS = 20
UNKNOWN_FIELD = re.compile(r"""cannot query field ["'](\w+)["']""", re.IGNORECASE)
INVALID_TEXT = ("GRAPHQL_VALIDATION_FAILED", "GRAPHQL_PARSE_FAILED", "ValidationError")


class Refusal(AudiError):
    """The service would not run the query, so the same one is not sent again."""

    def __init__(self, errors: Sequence[FieldError]) -> None:
        super().__init__(errors[0].reason)
        self.unknown_fields = {error.unknown_field: error.reason for error in errors if error.unknown_field}
        self.is_of_the_text = bool(self.unknown_fields) or any(error.kind in INVALID_TEXT for error in errors)


class _Transient(AudiError):
    """Another try may succeed."""


class RecordFailure(_Transient):
    """One record of a list cost the whole answer."""

    def __init__(self, reason: str, position: int) -> None:
        super().__init__(reason)
        self.position = position


class _Unavailable(_Transient):
    """The service gave no GraphQL answer at all."""


class Client:
    """Threads share one: its rate, a Retry-After and a refusal hold for them all.

    It retries by itself because urllib3's Retry sees neither a body cut short nor `errors` under HTTP 200.
    """

    def __init__(self, url: str, headers: Mapping[str, str | SecretStr], sources: Sources) -> None:
        self._url, self._host, self._sources = url, urlsplit(url).netloc, sources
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
        self.stop("interrupted")
        self._session.close()

    def ask(self, query: str, variables: Mapping[str, Any], is_usable: Callable[[Answer], bool]) -> Answer:
        """An answer with errors is tried again, unless `is_usable` says that it is worth having."""
        declared = set(re.findall(r"\$(\w+)", query))
        body = {"query": query, "variables": {name: value for name, value in variables.items() if name in declared}}
        for attempt in range(self._sources.attempts):
            if attempt:
                backoff = self._sources.backoff_seconds * 2 ** (attempt - 1) * random.uniform(1, 1.5)
                self._stopped.wait(min(backoff, self._sources.max_wait_seconds))
            self._wait_for_turn()
            try:
                answer = self._post(body, is_usable)
            except _Transient as error:
                failure = error
                if attempt and isinstance(error, RecordFailure):  # twice is no accident
                    break
            else:
                self._unanswered = 0
                return answer
        with self._lock:
            self._unanswered = self._unanswered + 1 if isinstance(failure, _Unavailable) else 0
            if self._unanswered >= OUTAGE_REQUESTS:
                self.stop(f"gave up, as {OUTAGE_REQUESTS} requests in a row to {self._host} had failed")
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

    def stop(self, reason: str) -> AudiError:
        """Fail every later request at once. Gives the error to raise for this one."""
        self._stop_reason = reason
        self._stopped.set()
        return AudiError(reason)

    def _post(self, body: dict[str, Any], is_usable: Callable[[Answer], bool]) -> Answer:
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
                raise self.stop(f"the certificate of {self._host} is not trusted; see sources.ca_bundle") from None
            raise _Unavailable(f"the connection to {self._host} failed ({type(error).__name__})") from None

        status, document = response.status_code, parsed(response.content)
        answered = f"{self._host} answered HTTP {status}"
        if status in (401, 403):
            refused = f"the {', '.join(self._secrets)} credential" if self._secrets else "this client"
            raise self.stop(f"{self._host} refused {refused} (HTTP {status})")
        data, stated = lookup(document, "data"), lookup(document, "errors")
        errors = stated if isinstance(stated, list) else [stated] if stated else []
        answer = Answer(data, tuple(self._read(error, answered) for error in errors))
        reason = answer.errors[0].reason if errors else answered
        # Gateways refuse a query under HTTP 200 and 500 too.
        if errors and not data and ((refusal := Refusal(answer.errors)).is_of_the_text or status in (400, 422)):
            raise refusal
        if status in (408, 429) or status >= 500:
            self._honour(response.headers.get("Retry-After", "0"))
            raise _Unavailable(answered)
        if status != 200:
            raise AudiError(reason)
        if not errors and not isinstance(data, dict):
            raise _Transient(f"{answered} with no GraphQL data")
        if errors and not is_usable(answer):
            positions = [error.position for error in answer.errors if error.position is not None]
            raise RecordFailure(reason, min(positions)) if positions else _Transient(reason)
        return answer

    def _honour(self, retry_after: str) -> None:
        with suppress(InvalidHeader):
            seconds = Retry().parse_retry_after(retry_after)
            if seconds > self._sources.max_wait_seconds:
                raise self.stop(f"{self._host} asks for a wait longer than sources.max_wait_seconds; try later")
            with self._lock:
                self._next_start = max(self._next_start, time.monotonic() + seconds)

    def _read(self, error: Any, answered: str) -> FieldError:
        message = str(lookup(error, "message") or error)
        for value in self._secrets.values():
            message = message.replace(value, "***")
        unknown, steps = UNKNOWN_FIELD.search(message), lookup(error, "path[]") or []
        return FieldError(
            reason=f"{answered} with the error {message[:300]!r}",
            path=tuple(step for step in steps if isinstance(step, str) or (isinstance(step, int) and step >= 0)),
            kind=str(lookup(error, "extensions.code") or lookup(error, "extensions.classification")),
            unknown_field=unknown[1] if unknown else None,
        )
