"""What lets one notebook run both on Databricks and as a plain script: its parameters, and showing a result."""

import os
import re
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import altair as alt
import vl_convert
from pyspark.sql import DataFrame

from audi.api import Lakehouse, open_lake
from audi.cli.output import print_rows
from audi.engine.arrow import records
from audi.synthetic.authoring import RuleFile, read_rules

ROWS_PRINTED = 40
CHARTS = Path("out", "charts")


def parameter(name: str) -> str:
    """The widget of that name on Databricks, and elsewhere the variable AUDI_<NAME>. Blank if it is not set."""
    if runtime := _databricks():
        runtime.dbutils.widgets.text(name, "")
        return str(runtime.dbutils.widgets.get(name)).strip()
    return os.environ.get(f"AUDI_{name.upper()}", "").strip()


def chosen_lake() -> Lakehouse:
    """The folder `lake` or the catalog `catalog`. With neither, the dev target's on Databricks, else the demo's."""
    folder, catalog = parameter("lake") or None, parameter("catalog") or None
    if not folder and not catalog:
        folder, catalog = (None, "audi_dev") if _databricks() else ("out/demo/lake", None)
    return open_lake(folder, catalog=catalog, engine=os.environ.get("AUDI_ENGINE") or None)


def rules_from(draft: str) -> tuple[RuleFile, ...]:
    """Rules typed into a cell, read just as a file of them is."""
    with TemporaryDirectory() as folder:
        Path(folder, "draft.yml").write_text(draft, encoding="utf-8")
        return read_rules(Path(folder))


def show(title: str, rows: DataFrame) -> None:
    if runtime := _databricks():
        print(title)
        runtime.display(rows)
        return
    first = records(rows.limit(ROWS_PRINTED + 1))
    print_rows(first[:ROWS_PRINTED], f"\n{title}" + (f" (first {ROWS_PRINTED})" if first[ROWS_PRINTED:] else ""))


def draw(title: str, chart: alt.Chart) -> None:
    """In the cell on Databricks, and elsewhere as a file under out/charts."""
    chart = chart.properties(title=title, width=600)
    if runtime := _databricks():
        runtime.displayHTML(_svg(chart))
        return
    path = CHARTS / f"{re.sub(r'[^a-z0-9]+', '-', title.lower())}.svg"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_svg(chart), encoding="utf-8")
    print(f"\nChart: {path}")


def _svg(chart: alt.Chart) -> str:
    return vl_convert.vegalite_to_svg(chart.to_dict())  # drawn here, so the page loads no script


def _databricks() -> Any:
    return import_module("databricks.sdk.runtime") if "DATABRICKS_RUNTIME_VERSION" in os.environ else None
