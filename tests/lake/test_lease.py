"""Two writers on a catalog. Each has a Lake of its own, as two processes would."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from threading import Barrier
from urllib.parse import urlparse

import pytest
import yaml

import support
from audi.audit.status import status
from audi.engine.arrow import frame
from audi.engine.engines import Engine
from audi.errors import AudiError
from audi.lake import lease
from audi.lake.delta import Lake
from audi.lake.lease import LEASE
from audi.lake.ledger import RUNS, Ledger, Run
from audi.lake.maintenance import maintain

pytestmark = pytest.mark.spark_only

REFUSED = r"^spark_catalog: another process.* is writing to this lake; wait for it to end[^\n]*$"


@pytest.fixture
def writer(spark):
    """Opens the catalog, which has neither a lease nor a ledger yet."""
    yield lambda: Lake(Engine(lambda: spark), "spark_catalog")
    for table in (LEASE, RUNS):
        spark.sql(f"DROP TABLE IF EXISTS {table.name}")


@pytest.fixture
def folder(spark, tmp_path):
    """Where another reader finds the catalog's tables."""
    (tmp_path / "ops").symlink_to(Path(urlparse(spark.conf.get("spark.sql.warehouse.dir")).path, "ops.db"))
    return tmp_path


def with_run(ledger, command):
    now, day = datetime.now(UTC), date(2026, 3, 1)
    ledger.runs.append(Run(len(ledger.runs) + 1, day, now, ["raw"], command, "1", "", "", "{}", "[]"))
    ledger.runs[-1].versions = {"b": 2, "a": 1}
    return ledger


def commands(folder):
    return sorted(row["command"] for row in support.rows_of(folder, RUNS.name))


def operations(folder, table):
    return [commit["operation"] for commit in support.delta_table(folder, table.name).history()]


def stall(lake):
    """Leave the lease as it is once its holder has been silent for too long."""
    [row] = lake.read(LEASE).collect()
    lapsed = {"holder": row["holder"], "expires_at": datetime.now(UTC) - timedelta(seconds=1)}
    lake.replace(LEASE, frame(lake.spark, LEASE.ddl, [lapsed]))


def race(monkeypatch, spark, statement, *attempts):
    """The attempts start a statement together, so none has seen another's. Gives the refusals."""
    together, sql = Barrier(len(attempts), timeout=60), spark.sql

    def in_step(query):
        if query.strip().startswith(statement):
            together.wait()
        return sql(query)

    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(spark, "sql", in_step)
        errors = [future.exception() for future in [pool.submit(attempt) for attempt in attempts]]
    assert all(isinstance(error, AudiError) for error in errors if error), errors
    return [str(error) for error in errors if error]


def eventually(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_killed_tasks_lease_lapses_before_its_first_retry():
    [interval] = {
        task["min_retry_interval_millis"]
        for task in yaml.safe_load((support.ROOT / "databricks.yml").read_text())["resources"]["jobs"]["daily"]["tasks"]
        if task["max_retries"]
    }
    assert 3 * lease.RENEW_SECONDS < lease.LEASE_SECONDS < interval / 1000


def test_a_second_writer_is_refused_until_the_first_has_ended_even_badly(writer, folder):
    assert writer().has_writer() is False
    with pytest.raises(ZeroDivisionError), writer().writing():
        assert writer().has_writer() is True
        with pytest.raises(AudiError, match=REFUSED), writer().writing():
            pass
        raise ZeroDivisionError
    assert writer().has_writer() is False
    assert operations(folder, LEASE) == ["MERGE", "MERGE", "CREATE TABLE"]


def test_a_ledger_that_missed_another_writers_run_is_not_saved(writer, folder):
    first, second = with_run(Ledger(writer()), "first"), with_run(Ledger(writer()), "second")
    first.save_runs()
    with pytest.raises(AudiError, match=r"another process wrote ops\.runs meanwhile"):
        second.save_runs()
    assert commands(folder) == ["first"]


@pytest.mark.system
def test_a_save_minds_any_change_of_rows_and_no_commit_that_keeps_them(writer, folder):
    with_run(Ledger(writer()), "first").save_runs()
    ledger, stale = Ledger(writer()), Ledger(writer())
    writer().renew(RUNS)
    for job in ("raw", "transformed"):
        ledger.runs[0].done_jobs.append(job)
        ledger.save_runs()
    with pytest.raises(AudiError, match="meanwhile"):
        with_run(stale, "stale").save_runs()
    assert [run["done_jobs"] for run in support.rows_of(folder, RUNS.name)] == [["raw", "transformed"]]

    writer().replace(RUNS, writer().read(RUNS).limit(0))
    with pytest.raises(AudiError, match="meanwhile"):
        with_run(ledger, "later").save_runs()


@pytest.mark.system
def test_of_two_saves_at_once_one_is_refused(spark, writer, folder, monkeypatch):
    writer().ensure(RUNS)
    for saved in (1, 2):  # on an empty table, and on one with rows
        ledgers = [with_run(Ledger(writer()), name) for name in ("one", "other")]
        assert len(race(monkeypatch, spark, "MERGE", *(ledger.save_runs for ledger in ledgers))) == 1
        assert len(commands(folder)) == saved


@pytest.mark.system
@pytest.mark.parametrize("state", ["no table", "free", "lapsed"])
def test_of_two_writers_at_once_one_gets_the_lease(spark, writer, folder, monkeypatch, state):
    with ExitStack() as held:
        if state == "free":
            writer().ensure(LEASE)
        if state == "lapsed":
            held.enter_context(writer().writing())
            stall(writer())
        statement = "CREATE TABLE" if state == "no table" else "MERGE"
        [refusal] = race(monkeypatch, spark, statement, *[lambda: held.enter_context(writer().writing())] * 2)
        assert "is writing to this lake" in refusal
        assert len(support.rows_of(folder, LEASE.name)) == 1
    assert support.rows_of(folder, LEASE.name) == []


@pytest.mark.system
def test_a_lease_is_renewed_even_after_a_renewal_failed(writer, folder, monkeypatch, caplog):
    def fail_once(*_):
        del lake.swap
        raise ConnectionError("the server is away")

    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.5)
    lake = writer()
    with lake.writing():
        lake.swap = fail_once
        [taken] = support.rows_of(folder, LEASE.name)
        eventually(lambda: support.rows_of(folder, LEASE.name)[0]["expires_at"] > taken["expires_at"])
    assert "could not renew the lease on spark_catalog: the server is away" in caplog.text
    assert support.rows_of(folder, LEASE.name) == []


@pytest.mark.system
def test_a_writer_that_was_taken_over_overwrites_nothing_and_leaves_the_new_lease(writer, folder):
    stalled, successor = writer(), writer()
    with ExitStack() as outlasting:
        with stalled.writing():
            ledger = with_run(Ledger(stalled), "stalled")
            ledger.save_runs()
            stall(writer())
            outlasting.enter_context(successor.writing())
            with_run(Ledger(successor), "successor").save_runs()
            with pytest.raises(AudiError, match="meanwhile"):
                with_run(ledger, "too late").save_runs()
        assert writer().has_writer()
    assert commands(folder) == ["stalled", "successor"]


@pytest.mark.system
def test_a_writer_stops_writing_once_a_renewal_finds_another_holder(spark, writer, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.5)
    monkeypatch.setattr(lease.Lease, "_take", lambda _: None)  # so the row is another's by the first renewal
    lake, nothing = writer(), frame(spark, RUNS.ddl, [])
    lake.ensure(LEASE)
    lake.swap(LEASE, [], [{"holder": "another", "expires_at": datetime.now(UTC)}])
    with lake.writing():
        eventually(lambda: lake._lease.is_lost)
        for write in (lake.replace, lake.merge, lambda t, _: lake.swap(t, [], []), lambda t, _: lake.define(t)):
            with pytest.raises(AudiError, match="another process took over"):
                write(RUNS, nothing)


@pytest.mark.system
def test_status_and_maintain_go_by_the_lease(writer):
    def state():
        return next(finding.state for finding in status(writer()) if finding.item == "run 1")

    with writer().writing():
        with_run(Ledger(writer()), "audi run").save_runs()
        assert state() == "running"
        with pytest.raises(AudiError, match=REFUSED):
            maintain(writer())
        stall(writer())
        assert state() == "killed"
        assert [done.table_name for done in maintain(writer(), [LEASE.name])] == [LEASE.name]
