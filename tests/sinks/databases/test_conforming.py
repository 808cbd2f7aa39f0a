"""Rows held to what their table declares."""

from decimal import Decimal
from types import SimpleNamespace

import pyarrow as pa
import pytest

from generator.errors import HundredfoldError
from generator.schema.definition import DeclaredColumn, DeclaredTable
from generator.sinks.databases.whole.conforming import ConformingRows, Limits


def conforming(columns, kind, checks=(), is_key=False):
    batch = pa.record_batch(columns)
    rows = SimpleNamespace(count=len(batch), widest_row=1, fingerprint="", batch=lambda a, b, _: batch[a:b])
    limits = {name: Limits(DeclaredColumn(name, kind, kind), is_key) for name in columns}
    return ConformingRows(rows, DeclaredTable(("t",), checks=list(checks)), limits, "postgres")


@pytest.mark.parametrize(
    ("kind", "given", "kept"),
    [
        ("character varying(4)", ["éééé", "abc def", None], ["éééé", "abc", None]),
        ("numeric(3,1)", [1.26, 100.0, -250.0, None], [*map(Decimal, ("1.3", "99.9", "-99.9")), None]),
        ("numeric(3,1)", [Decimal("1.25"), Decimal("99.99")], [Decimal("1.3"), Decimal("99.9")]),
        ("smallint", [40_000, -3, None], [32_767, -3, None]),
        ("tinyint(3) unsigned", [300, -3], [255, 0]),
    ],
)
def test_no_value_outgrows_its_column(kind, given, kept):
    assert conforming({"a": given}, kind).batch(0, len(given))["a"].to_pylist() == kept


def test_shortened_keys_stay_distinct_and_keep_their_domain():
    given = [f"maximiliane.mustermann{n}@example.org" for n in range(1000)]
    kept = conforming({"a": given}, "varchar(28)", is_key=True).batch(0, 1000)["a"].to_pylist()
    assert len(set(kept)) == 1000 and all(len(a) == 28 and a.endswith("@example.org") for a in kept)


def test_a_fraction_is_refused_by_an_integer_column():
    with pytest.raises(HundredfoldError, match=r"t.a is integer, which can't hold"):
        conforming({"a": [1.5]}, "integer")


def test_a_row_that_fails_a_check_is_mended_the_same_way_in_any_batch():
    given = {"a": [1, 5, 2, None, 9], "b": [2, 4, 3, 1, 20], "c": [3, 6, 4, 2, 10], "d": [1, 2, 3, 4, 5]}
    rows = conforming(given, "integer", ["a < b", "(b)::numeric <= (c)::numeric", "my_own(d)"])
    whole = rows.batch(0, 5).to_pylist()
    assert [tuple(row.values()) for row in whole] == [
        (1, 2, 3, 1),
        (2, 3, 4, 2),
        (2, 3, 4, 3),
        (None, 1, 2, 4),
        (2, 3, 4, 5),
    ]
    assert [rows.batch(r, r + 1).to_pylist()[0] for r in range(5)] == whole


@pytest.mark.parametrize(
    "check",
    [
        "((a)::text = ANY ((ARRAY['ab'::character varying, 'ac'::character varying])::text[]))",
        "(a = ANY (ARRAY[('ab'::character varying)::text]))",
        "((a)::text ~ '^a.$'::text)",
        "(a ~~ 'a%'::text)",
        "(a !~~ 'X%'::text)",
        "((a IS NOT NULL) AND (char_length((a)::text) = 2))",
        "(a = lower(a))",
        "(POSITION(('b'::text) IN (btrim(a))) > 1)",
    ],
)
def test_checks_are_understood_as_postgres_spells_them(check):
    assert conforming({"a": ["ab", "XYZ"]}, "text", [check]).batch(0, 2)["a"].to_pylist() == ["ab", "ab"]


@pytest.mark.parametrize(
    "check",
    [
        "((a % 5) = 0)",
        "((a / 4) = 2)",
        "(COALESCE(NULLIF(a, 7), 99) < 50)",
        "(a IS DISTINCT FROM 7)",
        "((a > 8) IS TRUE)",
        "CASE WHEN (a IS NULL) THEN true ELSE ((a)::bigint > 8) END",
    ],
)
def test_arithmetic_and_branches_are_understood(check):
    assert conforming({"a": [10, 7]}, "integer", [check]).batch(0, 2)["a"].to_pylist() == [10, 10]
