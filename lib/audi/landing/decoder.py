"""From batches of raw rows to batches of typed records."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import pyarrow as pa
from msgspec import Raw
from pyarrow import compute

from audi.landing.json_text import INTO_LIST, Broken, JsonObject, Parser, Paths
from audi.landing.nodes import Nodes

ROUND_BYTES = 16 << 20  # the text that is parsed at a time
REMEMBERED_BYTES = 192 << 20  # the distinct records that a task remembers: about two national days
ROW_BYTES = 200  # what remembering a record costs beside its text


@dataclass(frozen=True)
class Records:
    """The part of a document that mostly repeats the day before, byte for byte. Each distinct text is read once."""

    field: str  # of the document: a list of records, or one blob
    group: str
    read: Callable[[Nodes], None]


@dataclass(frozen=True)
class Decoder:
    """How one feed's documents become rows of `schema`. A column that nothing fills is null."""

    paths: Paths
    schema: pa.Schema
    read_documents: Callable[[Nodes], Nodes]  # without `records`, it may explode them
    records: Records | None = None

    def __call__(self, raw: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        parse = Parser(self.paths, "document", self.records.field if self.records else None)
        known = _KnownRecords(self.paths, self.schema, self.records) if self.records else None
        for some in _rounds(raw):
            documents = self.read_documents(self._parsed(some, parse))
            rows = self._with_records(documents, known) if known else _as_table(documents, self.schema)
            origins = some.select(["snapshot_date", "line_number"]).take(rows["document"])
            yield from self._conformed(_beside(origins, rows)).to_batches()

    def _parsed(self, raw: pa.Table, parse: Parser) -> Nodes:
        texts = zip(raw["payload"].cast(pa.large_binary()).to_pylist(), raw["reject_reason"].to_pylist(), strict=True)
        nodes = [Broken(reason) if text is None else parse(text) for text, reason in texts]
        documents = Nodes(self.paths, "document", nodes)
        documents.reject("not a JSON object", [not isinstance(node, JsonObject) for node in nodes])
        documents.columns |= {"document": list(range(len(documents))), "file_name": raw["file_name"].to_pylist()}
        return documents

    def _with_records(self, documents: Nodes, known: "_KnownRecords") -> pa.Table:
        """A row per record, beside its document's columns, and one for a document that holds none."""
        field = known.records.field
        if known.is_blob:
            return _joined(_as_table(documents, self.schema), known.rows_of(documents.stated(field)))
        texts, _, bounds = documents.elements(field, field)
        return _joined(*_exploded(_as_table(documents, self.schema), known.rows_of(texts), bounds))

    def _conformed(self, rows: pa.Table) -> pa.Table:
        filled = set(rows.column_names)
        columns = [rows[f.name].cast(f.type) if f.name in filled else pa.nulls(len(rows), f.type) for f in self.schema]
        return pa.table(columns, schema=self.schema)


class _KnownRecords:
    """The rows of the record texts that this task has met. A repeat costs a look-up and a copy."""

    def __init__(self, paths: Paths, schema: pa.Schema, records: Records) -> None:
        self.records, self._paths, self._schema = records, paths, schema
        self._parse = Parser(paths, records.group)
        self.is_blob = INTO_LIST not in paths["document"][records.field]
        self._row_of: dict[bytes, int] = {}
        self._rows, self._size = self._read([]), 0

    def rows_of(self, unparsed: list[object]) -> pa.Table:
        if self._size > REMEMBERED_BYTES:
            self._row_of, self._rows, self._size = {}, self._read([]), 0
        texts = [bytes(text) if type(text) is Raw else b"null" for text in unparsed]
        new = [text for text in dict.fromkeys(texts) if text not in self._row_of]
        self._row_of.update(zip(new, count(len(self._row_of))))
        self._size += sum(map(len, new)) + ROW_BYTES * len(new)
        self._rows = pa.concat_tables([self._rows, self._read(new)]).combine_chunks()
        return self._rows.take(pa.array([self._row_of[text] for text in texts], pa.int32()))

    def _read(self, texts: list[bytes]) -> pa.Table:
        parsed = list(map(self._parse, texts))
        if self.is_blob:  # a JSON string, or the nested value itself
            parsed = [self._parse(node.strip().encode() or b"null") if type(node) is str else node for node in parsed]
        nodes = Nodes(self._paths, self.records.group, parsed)
        self.records.read(nodes)
        return _as_table(nodes, self._schema)


def _rounds(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """The same rows, about ROUND_BYTES at a time, however the engine cut them."""
    waiting: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        step = max(1, len(batch) * ROUND_BYTES // max(batch.nbytes, 1))
        for start in range(0, len(batch), step):
            waiting.append(batch.slice(start, step))
            size += batch.nbytes * len(waiting[-1]) // len(batch)
            if size >= ROUND_BYTES // 2:
                yield pa.Table.from_batches(waiting)
                waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _as_table(nodes: Nodes, schema: pa.Schema) -> pa.Table:
    """The columns that are wanted, with the reason for each reject and the names of what each row dropped."""
    dropped = {row: ",".join(sorted(names)) for row, names in nodes.dropped.items()}
    notes = {"reject_reason": nodes.reasons, "dropped_fields": dropped}
    columns = nodes.columns | {name: list(map(by_row.get, range(len(nodes)))) for name, by_row in notes.items()}
    types = {field.name: field.type for field in schema} | {"document": pa.int32()}
    return pa.table({name: pa.array(values, types[name]) for name, values in columns.items() if name in types})


def _exploded(documents: pa.Table, records: pa.Table, bounds: list[int]) -> tuple[pa.Table, pa.Table]:
    """Each document once per record of its list, with its `position`; and those records, null for an empty list."""
    starts, ends = np.array(bounds[:-1]), np.array(bounds[1:])
    sizes = np.maximum(ends - starts, 1)
    owners = np.repeat(np.arange(len(documents)), sizes)
    positions = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    is_absent = (starts == ends)[owners]
    repeated = documents.take(owners)
    per_record = {
        "position": pa.array(positions, mask=is_absent),
        "dropped_fields": compute.if_else(positions == 0, repeated["dropped_fields"], None),  # counted once
    }
    return _beside(repeated, pa.table(per_record)), records.take(pa.array(starts[owners] + positions, mask=is_absent))


def _joined(documents: pa.Table, records: pa.Table) -> pa.Table:
    """Row by row. A document's reason for a reject comes first, and what both dropped is listed."""
    dropped = documents["dropped_fields"], records["dropped_fields"]
    notes = {
        "reject_reason": compute.coalesce(documents["reject_reason"], records["reject_reason"]),
        "dropped_fields": compute.coalesce(compute.binary_join_element_wise(*dropped, ","), *dropped),
    }
    return _beside(documents, records, pa.table(notes))


def _beside(*tables: pa.Table) -> pa.Table:
    """Of two columns with one name, the later stands."""
    return pa.table({name: table[name] for table in tables for name in table.column_names})
