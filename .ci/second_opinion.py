"""Holds the product against an independent implementation on DuckDB, and against real public data.

    python .ci/second_opinion.py cases REFERENCE [--engine sail] [--only market-1 vin-years]
    python .ci/second_opinion.py lakes LAKE OTHER_LAKE

REFERENCE is a folder with peer/peer.py and real/. Both modes need duckdb, and exit with 1 on any difference.
"""

import argparse
import csv
import gzip
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import yaml
from deltalake import DeltaTable

ROOT = Path(__file__).parent.parent
TABLES = (
    "consolidated.models",
    "consolidated.features",
    "consolidated.dealers",
    "consolidated.inventory",
    "days_to_lot.status_codes",
    "output.synthetic_candidates",
    "output.candidates_output",
)
SAMPLES = 3
BEYOND_THE_PEER = ["formatted price", "empty file", "missing file"]  # it reads no $, empty file or file name
# A Toyota status, as the portal's number and as OneGraph's text.
STAGES = {"In Production": (15, None), "In Transit": (35, "Intransit Inland"), "In Stock": (50, "Dealer Stock")}


def lakes_agree(lake: Path, other: Path) -> bool:
    """Whether each table holds the same rows in both lakes, in the columns of `other`."""
    return all([tables_agree(name, lake, other) for name in TABLES])  # noqa: C419 (report on every table)


def tables_agree(name: str, *lakes: Path) -> bool:
    db = duckdb.connect()
    for side, lake in zip(("ours", "theirs"), lakes, strict=True):
        db.register(f"{side}_stored", DeltaTable(lake.joinpath(*name.split("."))).to_pyarrow_dataset())
    columns = [_comparable(column, kind) for column, kind, *_ in db.sql("DESCRIBE theirs_stored").fetchall()]
    for side in ("ours", "theirs"):
        db.sql(f"CREATE VIEW {side} AS SELECT {', '.join(columns)} FROM {side}_stored")

    # Only a hash of each row is held, so a national year fits in memory. As text, a null differs from an empty list.
    db.sql("""
        CREATE TABLE tally AS SELECT digest, sum(ours) AS ours, sum(theirs) AS theirs FROM (
            SELECT hash(ours::VARCHAR) AS digest, 1 AS ours, 0 AS theirs FROM ours
            UNION ALL SELECT hash(theirs::VARCHAR), 0, 1 FROM theirs)
        GROUP BY digest""")
    [(rows, extra, missing)] = db.sql("""
        SELECT coalesce(sum(ours), 0), count(*) FILTER (ours > theirs), count(*) FILTER (ours < theirs) FROM tally
        """).fetchall()
    print(f"  {name}: {rows:,} rows, " + (f"{extra:,} extra, {missing:,} missing" if extra or missing else "the same"))
    for side, lake in zip(("ours", "theirs"), lakes, strict=True) if extra or missing else ():
        surplus = f"SELECT digest FROM tally WHERE 2 * {side} > ours + theirs"
        query = f"SELECT {side}::VARCHAR FROM {side} WHERE hash({side}::VARCHAR) IN ({surplus}) ORDER BY ALL"
        for (row,) in db.sql(query).limit(SAMPLES).fetchall():
            print(f"    only in {lake}: {row}")
    return not (extra or missing)


def _comparable(column: str, kind: str) -> str:
    """The order of a sum is the engine's choice, so floats are rounded."""
    return f'round("{column}", 9) AS "{column}"' if kind == "DOUBLE" else f'"{column}"'


def peer_agrees(reference: Path, engine: str, folder: Path, days: list[Any]) -> bool:
    """Publish `folder`/landing as of each day in turn, with both implementations."""
    rules = folder / "rules"
    rules.mkdir()
    for path in (ROOT / "rules").glob("*.yml"):
        stated = yaml.safe_load(path.read_bytes())
        stated["cohorts"] = [cohort for cohort in stated.get("cohorts", [{}]) if "predecessor" not in cohort]
        (rules / path.name).write_text(yaml.safe_dump(stated))  # the peer has no predecessors
    agree = True
    for day in days:
        flags = ["run", "--landing", folder / "landing", "--rules", rules, "--date", day]
        _call(Path(sys.executable).with_name("audi"), *flags, "--lake", folder / "product", "--engine", engine)
        _call(sys.executable, reference / "peer" / "peer.py", *flags, "--lake", folder / "peer")
        print(f" as of {day}")
        agree &= lakes_agree(folder / "product", folder / "peer")
    return agree


def _call(*command: object) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(done.args)} failed:\n{done.stderr[-3000:]}")


def market(reference: Path, engine: str, folder: Path, *, dealers: int, days: int, seed: int, runs: int) -> bool:
    """A backfill, then `runs` - 1 daily runs."""
    from audi.simulator import Market

    simulated = Market(dealers=dealers, days=days, seed=seed, without=BEYOND_THE_PEER)
    simulated.land(folder / "landing")
    return peer_agrees(reference, engine, folder, simulated.days[-runs:])


def dealer_history(reference: Path, engine: str, folder: Path) -> bool:
    """Half a year of eleven Toyota dealers' stock, with its real outages and flicker, as both inventory feeds."""
    with gzip.open(reference / "real" / "toyota_rav4_daily_2026.csv.gz", "rt", encoding="utf-8") as file:
        listings = list(csv.DictReader(file))
    for path, documents in _as_landed_files(listings):
        (folder / "landing" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "landing" / path).write_text("\n".join(map(json.dumps, documents)))
    days = sorted({listing["snapshot_date"] for listing in listings})
    return peer_agrees(reference, engine, folder, [days[len(days) // 2], days[-1]])


def _as_landed_files(listings: list[dict[str, str]]) -> Iterator[tuple[str, list[Any]]]:
    """The portal lists everything. A temporary VIN becomes an order with no VIN, which OneGraph cannot list."""
    dealer_ids = {name: f"T{at:04}" for at, name in enumerate(sorted({row["dealer_name"] for row in listings}))}
    names = sorted({name for row in listings for name in row["package_names"].split("|") if name})
    option_codes = {name: f"{at:03}" for at, name in enumerate(names)}
    snapshots, offered = defaultdict(list), defaultdict(set)
    for row in listings:
        snapshots[row["snapshot_date"], dealer_ids[row["dealer_name"]]].append(row)

    for (day, dealer_id), rows in snapshots.items():
        orders, cars = [], []
        for row in rows:
            number, text = STAGES.get(row["status"].removeprefix("Sale Pending - "), (None, None))
            vin = row["vin"] if row["vin"][-5:].isdigit() else None
            options = [option_codes[name] for name in row["package_names"].split("|") if name]
            offered[row["year"], row["model_code"]].update(options)
            order = {
                "commNum": row["vin"][-8:],
                "vin": vin,
                "modelCode": row["model_code"],
                "modelYear": row["year"],
                "inventoryStatus": number,
                "msrp": row["msrp"],
                "options": [{"option_code": code} for code in options],
            }
            car = {
                "vin": vin,
                "dealer": {"id": dealer_id},
                "model": {"id": {"code": row["model_code"]}},
                "carPrices": [{"type": "sale", "price": {"value": row["total_price"]}}],
                "salesInfo": {"orderStatusText": text},
            }
            orders.append({"fetch_date": day, "raw_blob": order})
            cars += [{"stockCar": car}] if vin and text else []
        search = {"resultNumber": len(cars), "results": {"paging": {"offset": 0}, "cars": cars}}
        yield f"accessaudi_inventory/{day}/inventory_{dealer_id}.jsonl", orders
        yield f"onegraph_inventory/{day}/{dealer_id}.jsonl", [{"data": {"stockCarSearch": search}}]

    # The same lines a year on as well, so that there are synthetic candidates.
    products = [
        {"model_code": code, "model_year": int(year) + ahead, "options_blob": [{"option_code": o} for o in options]}
        for (year, code), options in offered.items()
        for ahead in (0, 1)
        if year
    ]
    yield f"accessaudi_product_models/{min(snapshots)[0]}/products.jsonl", products


def vin_years(reference: Path, engine: str, folder: Path) -> bool:
    """Audi VIN prefixes decode to the model year that Washington State registered."""
    from audi.landing import values

    with (reference / "real" / "wa_ev_audi_vin10_model_year.csv").open(encoding="utf-8") as file:
        known = [(f"{row['vin10']}A000001", int(row["model_year"])) for row in csv.DictReader(file)]
    wrong = [(vin, year) for vin, year in known if values.vin_year(values.vin(vin)) != year]
    print(f"  {len(known) - len(wrong)} of {len(known)} prefixes decode to their year", *wrong[:SAMPLES])
    return bool(known) and not wrong


CASES: dict[str, Callable[[Path, str, Path], bool]] = {
    "market-1": partial(market, dealers=5, days=45, seed=11, runs=1),
    "market-2": partial(market, dealers=20, days=120, seed=12, runs=2),
    "dealer-history": dealer_history,
    "vin-years": vin_years,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    modes = parser.add_subparsers(dest="mode", required=True)
    cases = modes.add_parser("cases", help="run the product and the peer on the same landing folders")
    cases.add_argument("reference", type=Path)
    cases.add_argument("--engine", choices=["spark", "sail"], default="spark")
    cases.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    lakes = modes.add_parser("lakes", help="compare two lakes, in the columns of the second")
    lakes.add_argument("lakes", nargs=2, type=Path, metavar="LAKE")
    chosen = parser.parse_args()

    if chosen.mode == "lakes":
        return int(not lakes_agree(*chosen.lakes))
    failed = []
    for name in (name for name in CASES if name in chosen.only):
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            if not CASES[name](chosen.reference.resolve(), chosen.engine, Path(folder)):
                failed.append(name)
    print(f"Differences in: {', '.join(failed)}" if failed else "Every case agrees.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
