"""What to order: the packages, options and colors that sell faster or slower than the same model without them."""

from collections.abc import Iterator
from datetime import date
from math import erfc, exp, sqrt
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from threadpoolctl import threadpool_limits

from audi.config.settings import Settings
from audi.domain.choices import choices
from audi.domain.lifecycle import has_a_buyer
from audi.domain.names import line_names
from audi.domain.rows import first_rows
from audi.engine.arrow import frame
from audi.market import cox
from audi.market.figures import CONFIDENCE, Z
from audi.market.survival import ARRIVAL_DAYS, with_stay
from audi.tables.columns import Field
from audi.tables.declaration import table

Row = dict[str, Any]

OPTION, COLORS = "option", ("exterior_color", "interior_color")
FASTER, SLOWER, UNCLEAR, TOO_FEW = "faster", "slower", "no clear difference", "too few sales"
MIN_SALES = 5  # with the trait, and without
FALSE_SHARE = 0.05  # of the rows called faster or slower, those that chance alone may have put there
FITTED = (
    "model_code string, kind string, code string, vehicles_with int, vehicles_without int, "
    "speed_ratio double, speed_ratio_low double, speed_ratio_high double, verdict string"
)


@table(
    "market",
    inputs=["consolidated.inventory", "consolidated.models", "consolidated.features"],
    settings="sold_grace_days window_days",
    key="model_code kind code",
    columns=[
        "model_code line_name",
        Field("kind", "string", f"package, {OPTION}, {COLORS[0]} or {COLORS[1]}."),
        Field("code", "string", "The code of the option or the color."),
        Field("name", "string", "The name of the option. No feed names a color, so it has its code."),
        Field(
            "vehicles_with", "int", f"Those that have it, of the stock that arrived in the last {ARRIVAL_DAYS} days."
        ),
        Field("vehicles_without", "int", "The others of the same model years and trims."),
        Field("speed_ratio", "double", "The daily chance of selling with it, over that without. Above 1 is faster."),
        Field("speed_ratio_low", "double", f"The start of its {CONFIDENCE} interval."),
        Field("speed_ratio_high", "double", "The end of that interval."),
        Field("verdict", "string", f"{FASTER}, {SLOWER}, {UNCLEAR} or {TOO_FEW}. It allows for the number of rows."),
    ],
)
def option_effects(
    inventory: DataFrame, models: DataFrame, features: DataFrame, *, as_of: date, settings: Settings
) -> DataFrame:
    """One row per model line and package, option or color: how much faster it sells, all else equal."""
    offered = choices(features, models)
    stock = _stock(inventory, offered, as_of, settings).toArrow()
    lines = compute.unique(stock["model_code"]).to_pylist()
    with threadpool_limits(1):  # on matrices this small, further threads only spin
        rows = [row for line in lines for row in _effects(stock.filter(compute.equal(stock["model_code"], line)), line)]
    _judge([row for row in rows if "chance" in row])

    newest = first_rows(offered, ["model_code", "pr3_id"], F.desc("model_year"), "trim_code")
    names = newest.select(
        "model_code", F.lit(OPTION).alias("kind"), F.col("pr3_id").alias("code"), "name", "is_package"
    )
    fitted = frame(inventory.sparkSession, FITTED, rows).join(F.broadcast(line_names(models)), "model_code", "left")
    return fitted.join(F.broadcast(names), ["model_code", "kind", "code"], "left").withColumns(
        {"kind": F.when(F.col("is_package"), "package").otherwise(F.col("kind")), "name": F.coalesce("name", "code")}
    )


def _stock(inventory: DataFrame, offered: DataFrame, as_of: date, settings: Settings) -> DataFrame:
    """Each stay, and its vehicle's traits. A customer's order sells at once, whatever it has, so it is left out."""
    counts = F.col("stay_days").isNotNull() & F.col("model_id").isNotNull() & ~has_a_buyer().eqNullSafe(True)
    by_model = offered.groupBy("model_id").agg(F.collect_list("pr3_id").alias("offered"))
    stays = with_stay(inventory, as_of, settings).where(counts).join(F.broadcast(by_model), "model_id", "left")
    options = F.array_intersect("option_codes", "offered").alias(OPTION)
    return stays.select("inventory_id", "model_code", "model_id", "stay_days", "has_sold", options, *COLORS)


def _traits(stock: pa.Table) -> tuple[list[tuple[str, str]], cox.Floats]:
    """The kind and code of each trait, and a column for each that is 1 for the vehicles that have it."""
    options = stock[OPTION].combine_chunks()
    stated = {OPTION: (compute.list_flatten(options), compute.list_parent_indices(options).to_numpy())}
    for kind in COLORS:
        stated[kind] = stock[kind].combine_chunks().drop_null(), np.flatnonzero(stock[kind].is_valid())
    traits, columns = [], []
    for kind, (codes, vehicles) in stated.items():
        named = codes.dictionary_encode()
        traits += [(kind, code) for code in named.dictionary.to_pylist()]
        columns.append(has := np.zeros((len(stock), len(named.dictionary))))
        has[vehicles, named.indices.to_numpy()] = 1
    return traits, np.hstack(columns)


def _effects(stock: pa.Table, line: str) -> Iterator[Row]:
    """The rows of one model line. Those with enough sales have a ratio, and the `chance` of one so far from 1."""
    stock = stock.sort_by("inventory_id")  # or the last digits would follow the engine's order
    traits, has = _traits(stock)
    if not traits:
        return
    models = stock["model_id"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.int64)
    has_sold = stock["has_sold"].to_numpy().astype(float)
    effects, covariance = cox.fit(has, models, stock["stay_days"].to_numpy().astype(np.int64), has_sold)

    kinds, counts = np.array([kind for kind, _ in traits]), has.sum(axis=0)
    for place, (kind, code) in enumerate(traits):
        has_it = has[:, place] == 1
        lacks_it = (np.bincount(models, has_it) > 0)[models] & ~has_it
        row: Row = {"model_code": line, "kind": kind, "code": code, "verdict": TOO_FEW}
        row |= {"vehicles_with": int(has_it.sum()), "vehicles_without": int(lacks_it.sum())}
        if min(has_sold[has_it].sum(), has_sold[lacks_it].sum()) >= MIN_SALES:
            # A vehicle without a color has another, so a color is set against the others in their shares.
            others = counts * ((kinds == kind) & (kind in COLORS) & (np.arange(len(traits)) != place))
            contrast = np.eye(len(traits))[place] - others / max(others.sum(), 1)
            row |= _estimate(contrast @ effects, sqrt(contrast @ covariance @ contrast))
        yield row


def _estimate(effect: float, error: float) -> Row:
    ends = {"speed_ratio": effect, "speed_ratio_low": effect - Z * error, "speed_ratio_high": effect + Z * error}
    ratios = {name: round(exp(end), 2) for name, end in ends.items()}
    return ratios | {"effect": effect, "chance": erfc(abs(effect) / error / sqrt(2))}


def _judge(rows: list[Row]) -> None:
    """One interval in twenty misses by chance, and there are hundreds. So the bar is Benjamini and Hochberg's."""
    rows.sort(key=lambda row: row["chance"])
    clear = max((n for n, row in enumerate(rows, 1) if row["chance"] <= FALSE_SHARE * n / len(rows)), default=0)
    for place, row in enumerate(rows):
        row["verdict"] = UNCLEAR if place >= clear else FASTER if row["effect"] > 0 else SLOWER
