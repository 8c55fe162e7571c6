"""With --json, standard output is one document that a strict parser reads."""

import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from typer.main import get_command

from audi.cli import app
from audi.cli.output import only_json, print_json
from audi.errors import AudiError

COMMANDS = {
    name: command
    for name, command in get_command(app).commands.items()
    if any("--json" in parameter.opts for parameter in command.params)
}


def strict(text):
    return json.loads(text.encode("ascii"), parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([float("nan"), float("inf"), Decimal("-Infinity"), Decimal("NaN")], [None] * 4),
        ({date(2026, 10, 1): {"msrp": (Decimal("1.50"), True)}}, {"2026-10-01": {"msrp": [1.5, True]}}),
        ([Path("caf\udce9.json"), "é\n", b"\x00\xff", {"b", "a"}], ["caf�.json", "é\n", "00ff", ["a", "b"]]),
        ([], []),
    ],
)
def test_any_value_prints_as_strict_json(capsys, value, expected):
    print_json(value)
    assert strict(capsys.readouterr().out) == expected


def test_neither_a_stray_print_nor_a_later_error_spoils_the_document(capsys):
    with pytest.raises(AudiError), only_json():
        print("chatter")
        print_json({"outcome": "published"})
        raise AudiError("checks failed")
    printed = capsys.readouterr()
    assert (strict(printed.out), printed.err) == ({"outcome": "published"}, "chatter\n")


@pytest.mark.parametrize("name", COMMANDS)
def test_an_error_is_a_document(capsys, tmp_path, name):
    arguments = ["x" for parameter in COMMANDS[name].params if parameter.required]
    with pytest.raises(AudiError, match=r"absent\.yml") as raised, only_json():
        app([name, *arguments, "--conf", str(tmp_path / "absent.yml"), "--json"])
    assert strict(capsys.readouterr().out) == {"error": str(raised.value)}


def test_an_unknown_flag_is_a_document(capsys):
    with pytest.raises(SystemExit, match="2"), only_json():
        app(["status", "--json", "--colour"])
    printed = capsys.readouterr()
    assert "see standard error" in strict(printed.out)["error"]
    assert "No such option" in printed.err
