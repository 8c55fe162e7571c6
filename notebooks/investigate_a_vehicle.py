# Databricks notebook source
# MAGIC %md
# MAGIC # Investigate a vehicle
# MAGIC What each feed said about one vehicle, and how its published row follows from that.
# MAGIC
# MAGIC Set `vehicle` to a VIN, an order number or an `inventory_id`. Left blank, it is the latest sale with a known
# MAGIC arrival.

# COMMAND ----------

import altair as alt
from pyspark.sql import functions as F

from audi.notebook import chosen_lake, draw, parameter, show

lake = chosen_lake()
inventory = lake.read("consolidated.inventory")
latest_first = F.col("days_on_lot").isNull(), F.desc("last_seen_date"), "inventory_id"
vehicle = parameter("vehicle") or inventory.orderBy(*latest_first).first().inventory_id
facts = lake.explain(vehicle)
show("What is published", facts.where("section = 'summary'").select("subject", "item", "value"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Its way to the lot
# MAGIC A bar is a stretch of days on which one feed said the same. A feed dates an arrival only if it saw the vehicle
# MAGIC at another status first.

# COMMAND ----------

timeline = facts.where("section = 'timeline'").select("source", "first_date", "last_date", "value", "note")
show("What the feeds said", timeline)
draw(
    "Status by feed",
    alt.Chart(timeline.withColumn("end_date", F.date_add("last_date", 1)).toArrow())
    .mark_bar()
    .encode(
        x=alt.X("first_date:T", title=None, scale=alt.Scale(type="utc")),
        x2="end_date:T",
        y=alt.Y("source:N", title=None),
        color=alt.Color("value:N", title="status", sort=None),
    ),
)

# COMMAND ----------

# MAGIC %md
# MAGIC ## How it left
# MAGIC A vehicle is missed by the first look at its dealer after its last sighting. That is no sale if it was still on
# MAGIC its way, or left in a mass exit. A vehicle that every feed still lists has no rows here.

# COMMAND ----------

looks = facts.where("section = 'looks'").select("source", "first_date", "last_date", "item", "value", "note")
show("Looks after the last sighting", looks)

# COMMAND ----------

# MAGIC %md
# MAGIC ## Where each value came from
# MAGIC A fresh feed wins over a stale one, and then source priority decides.

# COMMAND ----------

show("Fields", facts.where("section = 'fields'").select("item", "onegraph", "accessaudi", "value", "source"))
show("Landed files", facts.where("section = 'files'").select("item", "value", "note"))
