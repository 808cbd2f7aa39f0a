"""Which options apply to which source, scope, method and output, and the refusal of the rest.

An option that changed nothing would let a user believe that it had. Each `Aspect` is one table, and the
code that learns which case is at hand passes it to `refuse`. An option left at its default is never refused.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from generator.errors import HundredfoldError
from generator.options.base import Options

_LEAVE_OUT = "Leave it out."


@dataclass(frozen=True)
class Aspect:
    """One way in which jobs differ, such as the kind of source. A case is a phrase such as "a workbook"."""

    #: The cases that each option applies to. One that isn't listed applies to all.
    uses: Mapping[str, tuple[str, ...]]
    #: The remedy, by option and case or else by case, where there is more to say than `_LEAVE_OUT`.
    remedies: Mapping[tuple[str, str] | str, str] = field(default_factory=dict)
    #: What messages put before a case that is only a name.
    prefix: str = ""

    def unused(self, options: Options, cases: Collection[str]) -> list[str]:
        """The options that are set, and apply to none of the cases. With no case known, there are none."""
        changed = options.model_dump(exclude_defaults=True, include=set(self.uses))
        return [name for name in changed if cases and not set(cases) & set(self.uses[name])]

    def refuse(self, options: Options, *cases: str, spared: Collection[str] = ()) -> None:
        """Raise for the first unused option that isn't `spared`."""
        for name in self.unused(options, cases):
            if name not in spared:
                raise HundredfoldError(self.objection(name, cases[0]))

    def objection(self, name: str, case: str) -> str:
        remedy = self.remedies.get((name, case)) or self.remedies.get(case, _LEAVE_OUT)
        return f"--{name.replace('_', '-')} applies to {self.wording(name)}, not to {case}. {remedy}"

    def wording(self, name: str) -> str:
        """The cases that an option applies to, as one phrase."""
        *others, last = self.uses[name]
        return self.prefix + (f"{', '.join(others)} or {last}" if others else last)


def _each(names: str, *cases: str) -> dict[str, tuple[str, ...]]:
    return dict.fromkeys(names.split(), cases)


TEXT, JSON, WORKBOOK = "a CSV file", "a JSON file", "a workbook"
PARQUET, ARROW = "a Parquet file", "an Arrow file"
DATABASE, MEMORY, MODEL_FILE = "a database", "a table in memory", "a model file"
SOURCE = Aspect(
    _each("encoding", TEXT, JSON)
    | _each("delimiter no_quotes", TEXT)
    | _each("header_row", TEXT, WORKBOOK)
    | _each("sheet", WORKBOOK)
    | _each("decimal date_order missing as_text as_number", TEXT, JSON, WORKBOOK)
    | _each("source_table query", DATABASE)
    | _each("sample_rows", TEXT, JSON, WORKBOOK, PARQUET, ARROW, DATABASE, MEMORY),
    {MODEL_FILE: "Leave it out, or give the source that the model was learnt from."},
)

ONE_TABLE, WHOLE_DATABASE = "one table", "a whole database"
SCOPE = Aspect(
    _each("rows classes keep_source start_row order_by span distinct reference", ONE_TABLE)
    | _each("table primary_key foreign_key", ONE_TABLE)
    | _each("method target columns one_per where tails drop_outliers", ONE_TABLE)
    | _each("key link drop_key drop_link", WHOLE_DATABASE),
    {
        WHOLE_DATABASE: "Leave it out, or give one table: by --source-table, or as its own file.",
        ("rows", WHOLE_DATABASE): "Give --scale in its place, such as --scale 100.",
        ("table", WHOLE_DATABASE): "Leave it out: the tables keep their own names.",
    },
)

_TEXTBOOK = ("smote", "adasyn", "borderline")
METHOD = Aspect(
    _each("neighbours search", "novel", "calibrated", "recombine", *_TEXTBOOK)
    | _each("spread", "recombine")
    | _each("categories", *_TEXTBOOK),
    prefix="the method ",
)

FOLDER, STREAM, LOAD = "output to a folder", "standard output", "output to a database"
OUTPUT = Aspect(
    _each("format compression row_group_rows overwrite", FOLDER, STREAM)
    | _each("shard_rows parts part scheduler", FOLDER)
    | _each("table if_exists primary_key foreign_key", LOAD),
    {
        ("overwrite", LOAD): "Give --if-exists replace in its place.",
        ("if_exists", FOLDER): "To replace a folder's files, give --overwrite.",
        ("table", FOLDER): "Leave it out. To name a table to read, give --source-table.",
    },
)

FORMAT = Aspect(_each("row_group_rows", "parquet", "arrow"), prefix="the format ")

ASPECTS = (SOURCE, SCOPE, METHOD, OUTPUT, FORMAT)
