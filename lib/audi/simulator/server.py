"""A simulated market behind OneGraph's and PSS's endpoints, over real HTTP on loopback."""

import threading
import time
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from email.message import Message
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, Self

import msgspec
from graphql import GraphQLError

from audi.simulator.market import Market
from audi.simulator.schemas import Question, introspect, question_of, schema_of, selected
from audi.simulator.stock import Stock

CLIENT_ID = "simulated-client-id"
MARKET = "A-USA"
MISHAPS = ("429", "503", "errors", "html", "dropped", "cut_short")
APOLLO_HEADERS = ("apollographql-client-name", "apollographql-client-version")
LEAVING_CAR = '{"stockCar":{"vin":"WA1AAAGU5V2999999","cartypeText":"N"}}'


@dataclass(frozen=True)
class Faults:
    latency_seconds: float = 0
    mishaps: tuple[str, ...] = ()  # of MISHAPS: what a request meets on its first tries, in order
    retry_after: str = "0"
    failing: Collection[str] = ()  # dealers, catalog ids or query fields that always answer HTTP 500
    moving_totals: bool = False  # in the first search of a sound dealer, a car leaves after the first page
    repeating: Collection[str] = ()  # dealers whose every page is the first
    max_page_size: int = 200
    renamed: Mapping[str, str | None] = field(default_factory=dict)  # by Type.field in the schemas; None removes it
    hides_schema: bool = False  # introspection is off
    hides_reasons: bool = False  # a refusal does not say what is wrong
    refusal_status: int = 400
    broken_cars: Mapping[str, str] = field(default_factory=dict)  # by VIN: the field of its stockCar that fails
    error_nulls: Literal["field", "car", "page"] = "page"


@dataclass(frozen=True)
class Request:
    subject: str  # the dealer, the catalog id, or else the query's field
    offset: int = 0


@dataclass(frozen=True)
class _Reply:
    status: int
    body: bytes
    mishap: str = ""


class Server(ThreadingHTTPServer):
    """Serves while it is entered. `day` and `faults` may be changed meanwhile, and `requests` counts what was asked.

    As GraphQL does, it refuses a query that its schema does not allow, and answers with only the selected fields.
    """

    request_queue_size = 128

    def __init__(self, market: Market, day: date | None = None, faults: Faults | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.market, self.day, self.faults = market, day or market.days[-1], faults or Faults()
        self.requests: Counter[Request] = Counter()
        self.refused: Counter[str] = Counter()  # by the query's text
        self._pages_served: Counter[Request] = Counter()
        self._lock = threading.Lock()
        self._catalogs = lru_cache(maxsize=1)(market.catalogs)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def sources(self) -> dict[str, str]:
        """The `sources` settings that lead here. PSS also wants CLIENT_ID, in AUDI_PSS_CLIENT_ID."""
        origin = f"http://127.0.0.1:{self.server_port}"
        return {"onegraph_url": f"{origin}/graphql", "pss_url": f"{origin}/pss"}

    def reply(self, path: str, headers: Message, body: bytes) -> _Reply:
        if path == "/pss" and headers["clientid"] != CLIENT_ID:
            return _error(401, f"unknown clientid {headers['clientid']}")
        if path != "/pss" and not all(headers[name] for name in APOLLO_HEADERS):
            return _error(400, "no client name and version")
        schema = schema_of("pss" if path == "/pss" else "onegraph", tuple(self.faults.renamed.items()))
        try:
            posted = msgspec.json.decode(body)
            question = question_of(schema, posted["query"], posted.get("variables") or {})
            if question.field == "__schema":
                hidden = self.faults.hides_schema
                return (
                    _error(400, "introspection is off") if hidden else _json(200, introspect(schema, posted["query"]))
                )
            request = _request(question)
        except ExceptionGroup as invalid:
            return self._refusal(posted["query"], invalid)
        except (ValueError, LookupError, TypeError, GraphQLError):
            return _error(400, "not a query that this server knows")

        with self._lock:
            tries = self.requests[request]
            self.requests[request] += 1
        if request.subject in self.faults.failing:
            return _error(500, "internal error")
        mishap = self.faults.mishaps[tries] if tries < len(self.faults.mishaps) else ""
        if mishap.isdigit():
            return _error(int(mishap), "try again")
        if mishap:
            page = b"<html>Back soon</html>"
            return _error(200, "upstream timed out") if mishap == "errors" else _Reply(200, page, mishap)
        if (text := self._document(question, request)) is None:
            return _error(200, f"no such {'market' if path == '/pss' else 'model'}: {request.subject}")
        document = msgspec.json.decode(text)
        answer = document | {"data": selected(document["data"], question.selection)}
        if self.faults.broken_cars and question.field == "stockCarSearch" and "errors" not in document:
            self._break_cars(answer)
        return _json(200, answer)

    def _refusal(self, query: str, invalid: ExceptionGroup[Exception]) -> _Reply:
        with self._lock:
            self.refused[query] += 1
        if self.faults.hides_reasons:
            return _error(self.faults.refusal_status, "invalid request")
        kind = {"code": "GRAPHQL_VALIDATION_FAILED"}
        errors = [{"message": str(error), "extensions": kind} for error in invalid.exceptions]
        return _json(self.faults.refusal_status, {"errors": errors})

    def _break_cars(self, answer: dict[str, Any]) -> None:
        results = answer["data"]["stockCarSearch"]["results"]
        for position, entry in enumerate(results["cars"]):
            car = entry["stockCar"]
            if (broken := self.faults.broken_cars.get(car.get("vin"))) in car:
                path = ["stockCarSearch", "results", "cars", position, "stockCar", broken]
                answer.setdefault("errors", []).append({"message": f"could not resolve {broken}", "path": path})
                holders = {"field": (car, broken), "car": (entry, "stockCar"), "page": (answer["data"], path[0])}
                holder, key = holders[self.faults.error_nulls]
                holder[key] = None

    def _document(self, question: Question, request: Request) -> str | None:
        match question.field:
            case "dealersByMarket":
                return self.market.dealers(self.day) if question.arguments["market"] == MARKET else None
            case "carlineStructure":
                return self.market.carlines(self.day)
            case "configuredCar":
                return self._catalogs(self.day).get(request.subject)
        limit = question.arguments["searchParameter"]["paging"]["limit"]
        return self._page(request, min(limit, self.faults.max_page_size))

    def _page(self, request: Request, limit: int) -> str:
        dealer = request.subject
        stock = self.market.stock(self.day, dealer) if dealer in self.market.dealer_ids else Stock([], 0)
        with self._lock:
            self._pages_served[request] += 1
            is_first = self._pages_served[request] == 1
        if self.faults.moving_totals and is_first and request.offset == 0 and stock.total == len(stock.cars) > limit:
            stock = replace(stock, cars=[LEAVING_CAR, *stock.cars], total=stock.total + 1)
        return stock.page(0 if dealer in self.faults.repeating else request.offset, limit)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client that timed out has hung up
            super().handle()

    def do_POST(self) -> None:
        reply = self.server.reply(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0)))
        time.sleep(self.server.faults.latency_seconds)
        self.close_connection = reply.mishap in ("dropped", "cut_short")
        if reply.mishap == "dropped":
            return
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/html" if reply.mishap == "html" else "application/json")
        self.send_header("Content-Length", str(len(reply.body)))
        if reply.status == 429:
            self.send_header("Retry-After", self.server.faults.retry_after)
        self.end_headers()
        self.wfile.write(reply.body[:5] if reply.mishap == "cut_short" else reply.body)

    def log_message(self, format: str, *args: Any) -> None:
        """`Server.requests` is the log."""


def _json(status: int, document: object) -> _Reply:
    return _Reply(status, msgspec.json.encode(document))


def _error(status: int, message: str) -> _Reply:
    return _json(status, {"errors": [{"message": message}]})


def _request(question: Question) -> Request:
    match question.field:
        case "stockCarSearch":
            search = question.arguments["searchParameter"]
            (dealer,) = {criterion["id"]: criterion["items"] for criterion in search["criteria"]}["dealer"]
            return Request(dealer, search["paging"]["offset"])
        case "configuredCar":
            model = question.arguments["identifier"]["model"]
            return Request(f"{model['code']}{model['version']}{''.join(model['extensions'])}_{model['year']}")
    return Request(question.field)
