import re

import support
from audi.audit.status import check_names
from audi.tables import registry

LISTED = re.findall(r"^\| `(\w+)` \| (page|warning|note)\b", (support.ROOT / "docs/runbook.md").read_text(), re.M)


def test_the_runbook_has_one_line_for_every_check_and_no_other():
    assert sorted(name for name, _ in LISTED) == sorted(check_names())


def test_it_gives_a_declared_check_its_severity():
    assert {(name, check.severity) for name, check in registry.checks().items()} <= set(LISTED)
