import re

import support
from audi.tables import registry


def test_the_runbook_lists_every_check_and_no_other():
    listed = re.findall(r"^\| `(\w+)` \| (blocking|advisory) \|", (support.ROOT / "docs/runbook.md").read_text(), re.M)
    assert dict(listed) == {"unique_key": "blocking", "row_loss": "blocking"} | dict.fromkeys(
        registry.checks(), "advisory"
    )
