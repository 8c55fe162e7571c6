"""The tables that the lake keeps about itself. No job derives them, and no publish names their versions."""

from audi.lake.findings import FINDINGS
from audi.lake.lease import LEASE
from audi.lake.ledger import RUNS
from audi.lake.loads import LOADS
from audi.lake.results import RESULTS

LOGS = {table.name: table for table in (RUNS, LOADS, RESULTS, FINDINGS, LEASE)}
