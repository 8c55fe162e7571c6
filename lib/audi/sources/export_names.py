"""Which table each exported file came from. Only its name, or a folder's, can say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from audi.errors import AudiError
from audi.sources.export_files import READERS
from audi.sources.portal import DEALER_TABLE_HINT, table_name
from audi.sources.report import Report

_SHARD_NUMBER = r"0{6}\d{6}"
_NAMED_AFTER_TABLE = re.compile(
    rf"""(?:[\w-]+[.:])*                                      # project and dataset
        (?P<table>(?:inventory_|product_models).*?)
        (?:[-_.]?{_SHARD_NUMBER} | -\d[\d-]* | \ ?\(\d+\))?   # BigQuery's shard number, a date, a browser's copy
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class ExportFile:
    path: Path
    table: str

    @property
    def export(self) -> Path:
        """The same for all shards of one export, and for no other file."""
        return self.path.with_name(re.sub(rf"{_SHARD_NUMBER}(?=\.)", "*", self.path.name))


def find_files(exports: Path, report: Report) -> list[ExportFile]:
    """The files at or under `exports` that are named after a table. Each other one gets a warning."""
    if not exports.exists():
        raise AudiError(f"{exports}: no such folder")
    found = []
    for path in _files(exports):
        unzipped = Path(re.sub(r"(?i)\.gz$", "", path.name))
        names = [unzipped.stem, *(folder.name for folder in path.absolute().parents if _is_within(folder, exports))]
        stated = next((match["table"] for name in names if (match := _NAMED_AFTER_TABLE.fullmatch(name))), None)
        if unzipped.suffix.lower() not in READERS:
            report.warnings.append(f"skipped {path}: its name does not end in {', '.join(READERS)}")
        elif stated is None:
            report.warnings.append(f"skipped {path}: neither it nor its folder is named after a table")
        elif table := table_name(stated):
            found.append(ExportFile(path, table))
        else:
            report.warnings.append(
                f"skipped {path}: {stated} names no table; use product_models or {DEALER_TABLE_HINT}"
            )
    if not found:
        expected = "expected JSON, CSV or Parquet files named inventory_<dealer> or product_models, or in such folders"
        raise AudiError("; ".join([f"{exports}: {expected}", *report.warnings[:1]]))
    return found


def _is_within(folder: Path, exports: Path) -> bool:
    return folder.is_relative_to(exports.absolute() if exports.is_dir() else exports.absolute().parent)


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not child.name.startswith((".", "_")):
            yield from _files(child)
