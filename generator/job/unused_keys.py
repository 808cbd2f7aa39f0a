"""The keys of a job file that don't apply to a table, such as some that several tables share."""

import logging
from collections.abc import Collection, Sequence
from pathlib import PurePath

from generator.job.checks import output_case
from generator.model.archive import is_model
from generator.options.applicability import (
    ARROW,
    FOLDER,
    METHOD,
    MODEL_FILE,
    OUTPUT,
    PARQUET,
    SOURCE,
    TEXT,
    Aspect,
)
from generator.options.job import TableOptions
from generator.options.source import ReadOptions
from generator.source.applicable import formats_of

log = logging.getLogger(__name__)

_READ_AS = {"parquet": PARQUET, "arrow": ARROW, "csv": TEXT}


def _cases_of(table: TableOptions, earlier: Sequence[TableOptions]) -> list[tuple[Aspect, list[str]]]:
    """What is known of a table before any table of the job has run."""
    methods: list[str] = [table.method]
    folders = (other for other in earlier if output_case(other.out) == FOLDER)
    if makers := [other for other in folders if PurePath(table.source).is_relative_to(other.out)]:
        formats = [_READ_AS[makers[0].chosen_format]]
    elif is_model(table.source):
        formats, methods = [MODEL_FILE], methods if "method" in table.model_fields_set else []
    else:
        formats = formats_of(ReadOptions.among(dict(table)), table.source)
    return [(SOURCE, formats), (METHOD, methods), (OUTPUT, [output_case(table.out)])]


def _spared_in(table: TableOptions) -> list[str]:
    """The encoding serves references too."""
    return ["encoding"] if table.reference else []


def runnable(table: TableOptions, earlier: Sequence[TableOptions], flags: Collection[str]) -> TableOptions:
    """Refuse what running the table would, but before the earlier ones have taken their time.

    A job file of format 1 may hold keys that its source or method has no use for. Those get only a notice,
    unless they were given as `flags`.
    """
    for aspect, cases in _cases_of(table, earlier):
        if aspect is not OUTPUT:
            idle = sorted(set(aspect.unused(table, cases)) - {*flags, *_spared_in(table)})
            for key in idle:
                log.warning(f"The key {key} is ignored: {aspect.objection(key, cases[0])}")
            table = without(table, idle)
        aspect.refuse(table, *cases, spared=_spared_in(table))
    return table


def without(table: TableOptions, keys: Collection[str]) -> TableOptions:
    return TableOptions.parse(table.model_dump(exclude_unset=True, exclude=set(keys))) if keys else table


def without_unused(tables: list[TableOptions], shared: list[set[str]]) -> list[TableOptions]:
    """Take from each table those of its `shared` keys that don't apply to it, but do to another table.

    A key that applies to no table stays.
    """
    unused = [
        {key for aspect, cases in _cases_of(table, tables[:index]) for key in aspect.unused(table, cases)}
        - set(_spared_in(table))
        for index, table in enumerate(tables)
    ]
    used = set().union(*(keys - idle for keys, idle in zip(shared, unused, strict=True)))
    return [without(table, shared[index] & unused[index] & used) for index, table in enumerate(tables)]
