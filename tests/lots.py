"""A few dealers' lots as landed files, and what a lake holds of them. Each dealer sells one car a day."""

import gzip
import json
import shlex
from collections import Counter
from contextlib import contextmanager
from itertools import count

import pytest

from audi.lake.delta import Lake
from payloads import STOCK, car, day, order, page, vin
from support import rows_of

ONEGRAPH, PORTAL = "onegraph_inventory", "accessaudi_inventory"
ON_LOT = 50


def dealer_id(dealer):
    return f"01A0{dealer}"


def lot(feed, number, dealer, *, cars=6, msrp=50_000, status=STOCK):
    """The text of one dealer's file on one day."""
    serials = [dealer * 10_000 + number + at for at in range(cars)]
    if feed == ONEGRAPH:
        documents = [page([car(vin(serial), dealer_id(dealer), status, msrp=msrp) for serial in serials])]
    else:
        orders = [order(f"N{serial}", vin(serial), ON_LOT, msrp=msrp) for serial in serials]
        documents = [{"fetch_date": str(day(number)), "raw_blob": one} for one in orders]
    return "".join(json.dumps(document) + "\n" for document in documents).encode()


def file_name(feed, dealer):
    return f"{'dealer' if feed == ONEGRAPH else 'inventory'}_{dealer_id(dealer)}.jsonl"


def write(landing, feed, number, name, text):
    path = landing / feed / str(day(number)) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text)
    return path


def land(lake, feed, days, dealers, **stated):
    """Gives the path of the last file."""
    files = [(n, file_name(feed, dealer), lot(feed, n, dealer, **stated)) for n in days for dealer in dealers]
    return [write(lake.settings.landing, feed, *file) for file in files][-1]


def zip_up(path):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def sightings(lake, feed, by="dealer_id"):
    """How many the lake holds, by day and one more column."""
    kept = (row for row in rows_of(lake.settings.lake, f"transformed.{feed}") if row["is_kept"])
    return Counter(((row["snapshot_date"] - day(0)).days, row[by]) for row in kept)


def days_held(lake, feed):
    return sorted({number for number, _ in sightings(lake, feed)})


def load_of(lake, feed, number):
    rows = rows_of(lake.settings.lake, "ops.loads")
    return next(row for row in rows if (row["feed"], row["snapshot_date"]) == (feed, day(number)))


def last_command(text):
    """The words of the last command in a message, as a person would paste them."""
    return shlex.split(text[text.rindex(": audi ") + len(": audi ") :].splitlines()[0])


class Killed(BaseException):
    """No handler records it, as with a signal."""


@contextmanager
def killed_after(commits):
    """The process dies once it has replaced rows that many times."""
    made = count(1)

    def or_die(write):
        def writing(*arguments):
            if next(made) > commits:
                raise Killed
            write(*arguments)

        return writing

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        for name in ("replace", "save_rows"):
            patch.setattr(Lake, name, or_die(getattr(Lake, name)))
        yield
