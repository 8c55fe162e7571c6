"""What the name of a landed file says of its content."""

import re

from audi.landing import values

DATA_FILE = re.compile(r"(?P<stem>.+)\.json(?P<lines>l)?(?P<zipped>\.gz)?", re.IGNORECASE)
DEALER_FILE = re.compile(r"dealer_([a-z]*\d[a-z\d]*)\.", re.IGNORECASE)  # with no digit, dealer_stock names no dealer


def stem(file_name: str) -> str:
    """What stays of a file's name when it is zipped, or saved as lines."""
    name = DATA_FILE.fullmatch(file_name)
    return (name["stem"] if name else file_name).lower()


def dealer_of_search(file_name: str) -> str | None:
    named = DEALER_FILE.match(file_name)
    return values.dealer_id(named[1]) if named else None


def dealer_of_table(file_name: object) -> str | None:
    return values.dealer_id(str(file_name).partition(".")[0][len("inventory_") :])


def catalog_id(file_name: str) -> str:
    return file_name.partition(".")[0].strip().upper()


def subject(feed: str, file_name: str) -> str | None:
    """The dealer or the catalog id that a file is about, where its name tells."""
    match feed:
        case "onegraph_inventory":
            return dealer_of_search(file_name)
        case "accessaudi_inventory":
            return dealer_of_table(file_name)
        case "catalog_features":
            return catalog_id(file_name)
    return None
