"""Each command of the product, through each interface that offers it."""

import shlex
import shutil
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from deltalake import DeltaTable
from pyarrow import parquet

from audi.engine.jars import delta_jars
from audi.simulator.market import LAST_DAY
from timing import BIN, ROOT, Command, link_morning, linked_copy

LOADING = ["backfill", "a week", "daily", "rerun", "correction"]  # a peer can take these too
READING = ["start-up", "status", "explain", "show", "sql", "metrics", "diff", "report", "rules", "doctor"]
AMENDING = ["withdraw", "accept", "maintain", "import"]
ALONE = ["jars", "demo"]  # these need no market
STEPS = [*LOADING, *READING, *AMENDING, *ALONE]
CLI, PYTHON, SUBMIT = INTERFACES = ["CLI", "Python", "spark-submit"]

PORTAL = "accessaudi_inventory"
QUERY = "SELECT model_id, count(*) FROM market.vehicle_history WHERE price_change < 0 GROUP BY model_id"
YESTERDAY, WEEK_OLD = LAST_DAY - timedelta(1), LAST_DAY - timedelta(7)


class Step(NamedTuple):
    name: str
    interface: str
    command: Command
    lake: Path  # the one that it may write to


@dataclass(frozen=True)
class Runner:
    """The peer or an engine, on the market in a folder. Each step is prepared only when the one before it has run."""

    name: str
    folder: Path
    rules: Path
    peer: str = ""  # its command, if this is the peer

    @property
    def lake(self) -> Path:
        return self.folder / self.name

    @property
    def scratch(self) -> Path:
        return self.folder / f"{self.name}-scratch"

    @property
    def landing(self) -> Path:
        return self.scratch / "morning"

    @property
    def history(self) -> Path:
        """Where its backfill is kept for later benchmarks. The engines share one."""
        return self.folder / ("history of the peer" if self.peer else "history")

    def steps(self, wanted: Collection[str]) -> Iterator[Step]:
        """Those that are wanted. Where none loads, they use the lake that the last benchmark left."""
        groups = [(LOADING, self._loading), (READING, self._reading), (AMENDING, self._amending), (ALONE, self._alone)]
        for names, group in groups:
            if set(names) & set(wanted):
                yield from (step for step in group() if step.name in wanted)

    def _loading(self) -> Iterator[Step]:
        """The history ends in a week and three days of their own, as that of a lake in use does."""
        shutil.rmtree(self.landing, ignore_errors=True)
        for step, days_ago in (("backfill", 10), ("a week", 3), ("daily", 2), ("daily", 1), ("daily", 0)):
            link_morning(self.folder / "landing", self.landing, day := LAST_DAY - timedelta(days_ago))
            if day == LAST_DAY and not self.peer:
                yield from self._last_morning_elsewhere()
            yield self._run(step, "--date", day)
        yield self._run("rerun", "--date", LAST_DAY)
        # Naming the day is what the peer needs, since it does not notice changed files. The work is the same.
        yield self._run("correction", "--from", WEEK_OLD, "--to", WEEK_OLD)

    def _last_morning_elsewhere(self) -> Iterator[Step]:
        yield self._python("daily", f"lake.run('{LAST_DAY}')", self._copy())
        if self.name == "spark":
            submit = [BIN / "spark-submit", "--driver-memory", "4g", "--jars", ",".join(map(str, delta_jars()))]
            places = ["--landing", self.landing, "--lake", lake := self._copy(), "--rules", self.rules]
            yield Step("daily", SUBMIT, [*submit, ROOT / "jobs/all_jobs.py", *places, "--date", LAST_DAY], lake)

    def _reading(self) -> Iterator[Step]:
        vin, page, table = _a_sold_vin(self.lake), self.lake.with_suffix(".html"), self.lake.with_suffix(".csv")
        yield self._python("start-up", "lake.spark.range(1).collect()")
        for step, words, call in [
            ("status", [], "lake.status().toArrow()"),
            ("explain", [vin], f"lake.explain('{vin}').toArrow()"),
            ("show", ["inventory", "--out", table, "--overwrite"], "lake.read('inventory').toArrow()"),
            ("sql", [QUERY], f"lake.sql({QUERY!r}).toArrow()"),
            ("metrics", ["--by", "model,package"], "lake.metrics(['model', 'package']).toArrow()"),
            ("diff", [YESTERDAY, LAST_DAY], f"lake.diff('{YESTERDAY}', '{LAST_DAY}').toArrow()"),
            ("report", ["--out", page], f"import audi.report; audi.report.write_report(lake, Path({str(page)!r}))"),
        ]:
            yield self._cli(step, [step, *words])
            yield self._python(step, call)
        yield self._cli("rules", ["rules", "--rules", self.rules])
        yield self._cli("doctor", ["doctor", "machine", "folders", "executors", "--landing", self.landing])

    def _amending(self) -> Iterator[Step]:
        """Each has a copy of its own, so that the lake can still be compared with the peer's."""
        yield self._cli("withdraw", ["withdraw", PORTAL, WEEK_OLD], self._copy())
        yield self._python("withdraw", f"lake.withdraw('{PORTAL}', '{WEEK_OLD}')", self._copy())

        shutil.rmtree(short := self.scratch / "a file short", ignore_errors=True)
        day = shutil.copytree(self.landing / PORTAL / str(WEEK_OLD), short / PORTAL / str(WEEK_OLD))
        min(day.iterdir()).unlink()
        yield self._cli("accept", ["accept", PORTAL, WEEK_OLD, "--replace", "--landing", short], self._copy())
        yield self._python("accept", f"lake.accept('{PORTAL}', '{WEEK_OLD}', replace=True)", self._copy(), short)

        if self.name == "spark":  # Sail has no VACUUM
            yield self._cli("maintain", ["maintain"], self._copy())
            yield self._python("maintain", "lake.maintain().toArrow()", self._copy())

        shutil.rmtree(imported := self.scratch / "imported", ignore_errors=True)
        yield Step("import", CLI, [BIN / "audi", "import", day, "--landing", imported], imported)

    def _alone(self) -> Iterator[Step]:
        shutil.rmtree(out := self.scratch / "demo", ignore_errors=True)
        if self.peer:
            yield Step("demo", CLI, [*shlex.split(self.peer), "demo", "--out", out], out)
        else:
            yield Step("jars", CLI, [BIN / "audi", "jars"], out)
            yield Step("demo", CLI, [BIN / "audi", "demo", "--out", out, "--engine", self.name], out)

    def _run(self, step: str, *days: object) -> Step:
        words = ["run", "--landing", self.landing, "--rules", self.rules, *days]
        if self.peer:
            return Step(step, CLI, [*shlex.split(self.peer), *words, "--lake", self.lake], self.lake)
        return self._cli(step, words)

    def _cli(self, step: str, words: Command, lake: Path | None = None) -> Step:
        lake = lake or self.lake
        return Step(step, CLI, [BIN / "audi", *words, "--lake", lake, "--engine", self.name], lake)

    def _python(self, step: str, call: str, lake: Path | None = None, landing: Path | None = None) -> Step:
        lake = lake or self.lake
        given = {"landing": str(landing or self.landing), "rules": str(self.rules), "engine": self.name}
        script = f"import audi; from pathlib import Path; lake = audi.open_lake({str(lake)!r}, **{given!r}); {call}"
        return Step(step, PYTHON, [sys.executable, "-c", script], lake)

    def _copy(self) -> Path:
        return linked_copy(self.lake, self.scratch / "copy")


def _a_sold_vin(lake: Path) -> str:
    files = DeltaTable(lake / "consolidated/inventory").file_uris()
    rows = parquet.read_table(files, columns=["vin", "days_on_lot"], partitioning=None).drop_null()
    return str(rows.sort_by([("days_on_lot", "descending"), ("vin", "ascending")])["vin"][0])
