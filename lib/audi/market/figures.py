"""Arithmetic that gives the same figure on every engine, in any order of rows."""

from pyspark.sql import Column
from pyspark.sql import functions as F

UNIT = 10**9  # fractions of a sale are summed as integers, whose total does not depend on the order
CONFIDENCE, Z = "95%", 1.959964


def in_units(fraction: Column) -> Column:
    return F.floor(fraction.cast("double") * float(UNIT) + 0.5)


def ratio(top: Column, bottom: Column, places: int) -> Column:
    """Null over zero. Engines round halves differently, so this rounds by arithmetic that they share."""
    scale, half = float(10**places), 0.5 + 1e-6  # a half that lost its last digit on the way still goes up
    return (
        F.floor(top.cast("double") * scale / F.when(bottom != 0, bottom.cast("double")) + half).cast("double") / scale
    )
