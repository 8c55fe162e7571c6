"""The columns that several tables share. A column of one table alone is described beside that table."""

from typing import NamedTuple

MONEY = "decimal(12,2)"
CODES = "array<string>"


class Field(NamedTuple):
    name: str
    type: str
    description: str


SHARED = {
    name: Field(name, kind, description)
    for name, kind, description in [
        # Where a row came from
        ("feed", "string", "The name of the feed in the landing folder."),
        ("source", "string", "onegraph or accessaudi."),
        ("snapshot_date", "date", "The day of the landing folder that held the record."),
        ("file_name", "string", "The landed file, within the folder of its feed and day."),
        ("line_number", "int", "The line of the file that held the document; 1 for a .json file."),
        ("position", "int", "The place of the record in its document, from 0."),
        ("reject_reason", "string", "Why the record could not be read. Null when it could."),
        ("dropped_fields", "string", "The fields whose stated value was unreadable or absurd, joined by commas."),
        ("is_kept", "boolean", "False for a record that was rejected, is out of scope, or lost to a duplicate."),
        ("fetched_at", "timestamp", "When the portal was collected; midnight UTC where only the day is known."),
        ("run_id", "int", "The number of the run, counting from 1."),
        # Models
        ("model_id", "string", "Hash of model year, model code and trim code. Null if any is null."),
        ("base_model_id", "string", "Hash of model code and trim code: the same model in any year."),
        ("model_year", "int", "The sales model year."),
        ("sales_model_year", "int", "The year the model is sold as. It can run ahead of the catalog year."),
        ("catalog_model_year", "int", "The year inside the catalog id."),
        ("model_code", "string", "The six-character code of the model line."),
        ("model_version", "int", "The version inside the catalog id."),
        ("model_catalog_id", "string", "Code, version, extensions and catalog year, as the configurator takes them."),
        ("model_name", "string", "The name of the model."),
        ("engine_name", "string", "The name of the engine and its drive. Only the carline feed states it."),
        ("carline_name", "string", "The name of the carline. Only the carline feed states it."),
        ("trimline_id", "string", "The id of the trimline. Only the carline feed states it."),
        ("trimline_name", "string", "The name of the trimline. Only the carline feed states it."),
        ("trim_code", "string", "WPS, WPT, or the empty string for the default trim of the line."),
        ("catalog_trim_code", "string", "The token that the catalog id spells. Null without a model code."),
        ("offered_trim_codes", CODES, "The tokens among the options of a portal product."),
        ("trim_name", "string", "What customers call the trim, such as Premium Plus."),
        ("model_label", "string", "The year, the name and the trim, as one would say them."),
        ("line_name", "string", "The name of the model line in any year, such as Q5."),
        ("base_msrp", MONEY, "The price of the model before options, in dollars."),
        ("is_current", "boolean", "Listed in a latest snapshot that is at most snapshot_lookback_days old."),
        ("feed_position", "int", "The place of the entry in feed order on its day, from 1."),
        # Features
        ("feature_id", "string", "Hash of model id, option code and parent package."),
        ("feature_ids", CODES, "The features that the option codes give on the model, sorted."),
        ("pr3_id", "string", "The option code, as stated."),
        ("parent_package_code", "string", "The package that holds the option. Null for an option on its own."),
        ("name", "string", "The name that the feed shows to people."),
        ("category", "string", "The group that the catalog lists the option under."),
        ("price", MONEY, "The price of the option, in dollars. Null inside a package."),
        ("is_standard", "boolean", "Whether the model comes with the option."),
        ("is_available", "boolean", "Whether the catalog says that it can be ordered. Null where unstated."),
        # Dealers
        ("dealer_id", "string", "The last five characters of the dealer code."),
        ("city", "string", "The city of the dealer."),
        ("state", "string", "The state of the dealer."),
        ("zip_code", "string", "The ZIP code of the dealer."),
        ("latitude", "double", "Degrees north."),
        ("longitude", "double", "Degrees east."),
        # Vehicles
        ("inventory_id", "string", "Hash of the VIN, else of the order number. It changes when an order gains a VIN."),
        ("vehicle_key", "string", "The VIN, else # and the order number. Null once another order has that number."),
        ("stated_key", "string", "The VIN as listed, else # and the order number. Null if this is no inventory."),
        ("vin", "string", "A valid vehicle identification number."),
        ("order_number", "string", "The commNum of the portal."),
        ("order_last_vin", "string", "The last VIN that the portal stated in the order."),
        ("order_start_date", "date", "The first day of the order. Its number starts another after a long gap."),
        ("commission_number", "string", "The factory commission number. Only OneGraph states it."),
        ("option_codes", CODES, "The option codes, sorted and distinct. Null when none is stated."),
        ("exterior_color", "string", "The code of the paint."),
        ("interior_color", "string", "The code of the interior."),
        ("msrp", MONEY, "The list price with options, in dollars."),
        ("advertised_price", MONEY, "The asking price, in dollars. Only OneGraph states it."),
        ("sale_order_type", "string", "The kind of sales order, such as SHIP or SOLD, with its label."),
        ("vehicle_order_status", "string", "Where the feed places the vehicle, from FACTORY to DEALER_STOCK."),
        ("status_code", "string", "Where the vehicle is, from FACTORY to DEALER_STOCK. The portal wins."),
        ("inventory_status", "int", "The number that the portal gives the status."),
        ("inventory_sub_status", "int", "The number that the portal gives the sub-status."),
        ("progress", "int", "The rank of the status: 1 for FACTORY to 5 for DEALER_STOCK, and 0 for any other."),
        ("content_id", "bigint", "Hash of what the sighting states, which shows a day that repeats another."),
        ("first_seen_date", "date", "The day of the first sighting."),
        ("last_seen_date", "date", "The day of the last sighting."),
        ("last_listed_week", "date", "The Monday of the last week in which the vehicle, or its order, was listed."),
        ("missed_date", "date", "The first day after the last sighting on which the source looked at the dealer."),
        ("arrival_date", "date", "The day the vehicle was watched reaching the lot. Null if no feed saw that."),
        ("inferred_sold_date", "date", "The day after the last sighting of a SOLD vehicle. No feed states sales."),
        ("listing_state", "string", "ACTIVE, SOLD, CANCELLED, DELISTED on its way, or UNTRACKED if none saw it leave."),
        ("sightings", "int", "The number of vehicles listed. One that two dealers list counts for both."),
        ("observations", "int", "The number of vehicles that the figure was learned from."),
    ]
}

PROVENANCE = "snapshot_date file_name line_number position reject_reason dropped_fields is_kept"
