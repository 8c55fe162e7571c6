"""The tables in data/, which the market is built from."""

import csv
from importlib.resources import files

import msgspec


def read[Row](name: str, kind: type[Row]) -> list[Row]:
    text = files("audi.simulator").joinpath("data", f"{name}.csv").read_text(encoding="utf-8")
    return [msgspec.convert(row, kind, strict=False) for row in csv.DictReader(text.splitlines())]
