"""Tables that are kept whole: derived afresh, unless nothing that they follow from has changed."""

from audi.pipeline.guarding import write_guarded
from audi.pipeline.work import Work
from audi.tables.declaration import Table


def update(work: Work, table: Table) -> bool:
    if not (work.is_rebuilt(table) or work.changed_inputs(table) or work.has_strayed(table)):
        return False
    work.prepare(table)
    write_guarded(work, table, table(*map(work.read, table.inputs), **work.context))
    return True
