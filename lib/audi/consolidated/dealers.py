from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from audi.domain.rows import first_rows
from audi.tables.declaration import DAY, table

DETAILS = ["name", "city", "state", "zip_code", "latitude", "longitude"]


@table(
    "consolidated",
    inputs=["transformed.pss_dealers"],
    is_merged=True,
    key="dealer_id",
    columns=["dealer_id", *DETAILS],
)
def dealers(directory: DataFrame) -> DataFrame:
    """One row per dealer that the directory ever listed, as it was last listed."""
    return first_rows(directory.where("is_kept"), ["dealer_id"], F.desc(DAY), *map(F.asc_nulls_last, DETAILS))
