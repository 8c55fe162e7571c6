"""The morning after a failed run, step by step as docs/runbook.md has it."""

import json
import shlex

import pytest

from audi.errors import AudiError
from lots import ONEGRAPH, PORTAL, file_name, killed_after, land, lot, write
from payloads import day, page, span
from support import rows_of

pytestmark = pytest.mark.many_runs

INVENTORY = "consolidated.inventory"


def states(command, lake, section):
    findings = json.loads(command(lake, "status", "--json"))["findings"]
    return {
        finding["item"]: finding["state"]
        for finding in findings
        if finding["section"] == section and finding["trend"] != "cleared"
    }


def resume(command, lake, *flags):
    last_line = command(lake, "status").splitlines()[-1]
    return command(lake, *shlex.split(last_line.removeprefix("Resume with: audi ")), *flags)


def test_a_blocked_or_killed_run_leaves_the_last_publish_and_the_last_line_of_the_status_finishes_it(lake, command):
    def vehicles():
        return len(rows_of(lake.settings.lake, INVENTORY))

    land(lake, PORTAL, [1], [1], cars=60)
    land(lake, PORTAL, [2], [2], cars=20)
    land(lake, ONEGRAPH, span(2, 3), [3])
    write(lake.settings.landing, PORTAL, 2, file_name(PORTAL, 4), b"{cut")
    lake.run()
    assert states(command, lake, "runs") == {"last publish": "old"}
    assert states(command, lake, "quarantine") == {PORTAL: "new"}

    with pytest.raises(AudiError, match="from 87 rows to 27"):
        lake.withdraw(PORTAL, day(1))
    assert states(command, lake, "runs")["run 2"] == "failed"
    assert states(command, lake, "checks")["row_loss"] == "blocked"
    assert vehicles() == lake.read(INVENTORY).count() == 87
    resume(command, lake, "--accept-row-loss")
    assert (vehicles(), lake.read(INVENTORY, run=1).count()) == (27, 87)
    assert lake.diff(table=INVENTORY).where("change = 'removed'").count() == 60
    with pytest.raises(AudiError, match="from 27 rows to 7"):  # the flag held for that run alone
        lake.withdraw(PORTAL, day(2))
    lake.withdraw(PORTAL, day(2), dealer="01A02", undo=True)

    short = json.dumps(page(json.loads(lot(ONEGRAPH, 4, 5))["data"]["stockCarSearch"]["results"]["cars"], total=50))
    write(lake.settings.landing, ONEGRAPH, 4, file_name(ONEGRAPH, 5), short.encode())
    with killed_after(commits=4):
        lake.run()
    assert states(command, lake, "runs")["run 6"] == "killed"
    assert "not yet published" in states(command, lake, "loads").values()
    printed = resume(command, lake)
    assert (
        "published, as of 2026-03-04.\nSince run 5, as of 2026-03-03: arrivals 0, sales 0, sales reversed 0." in printed
    )
    assert "dark_dealers: onegraph 01A03: no cars" in printed.partition("Newly needs attention")[2]
    assert "seconds" not in printed
    assert vehicles() == 33
    assert states(command, lake, "dealers")["onegraph 01A05"] == "incomplete search"
    assert states(command, lake, "quarantine") == {}
