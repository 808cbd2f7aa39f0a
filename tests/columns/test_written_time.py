"""Dates and timestamps that a typed source holds as text."""

from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

import generator
from generator.columns import recognise

LAYOUTS = ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%dT%H:%M:%S+02:00"]


def tickets(layout):
    random = np.random.default_rng(0)
    opened = [datetime(2020, 1, 1) + timedelta(days) for days in random.uniform(0, 3000, 600)]
    closed = [moment + timedelta(random.uniform(1, 30)) for moment in opened]
    return pa.table(
        {
            "opened": [f"{moment:{layout}}" for moment in opened],
            "closed": [f"{moment:{layout}}" if n % 7 else None for n, moment in enumerate(closed)],
        }
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_times_are_new_and_keep_their_layout_and_their_order(layout, tmp_path):
    generator.fit(source := tickets(layout)).save(tmp_path / "model")
    made = generator.load(tmp_path / "model").sample(3000)
    assert made.schema.types == source.schema.types
    opened, closed = made.to_pydict().values()
    assert all(f"{datetime.strptime(text, layout):{layout}}" == text for text in opened)
    assert all(end is None or start < end for start, end in zip(opened, closed, strict=True))
    assert len(set(opened) - set(source["opened"].to_pylist())) > 600
    assert generator.evaluate(source, made).findings == []


@pytest.mark.parametrize("odd", ["2021-02-30", "2021-03-04 10:00:00", "soon", ""])
def test_a_value_that_would_not_come_back_leaves_the_column_text(odd):
    days = pa.table({"day": [*tickets("%Y-%m-%d")["opened"].to_pylist(), odd]})
    assert recognise(days)[0].kind == "category"


def test_a_day_in_a_key_stays_a_day():
    days = [f"2021-03-{day:02}" for day in range(1, 29)]
    sales = pa.table({"day": days * 40, "store_id": np.arange(40).repeat(28), "units": np.arange(1120) % 17})
    tables = {"stores": pa.table({"store_id": range(40)}), "sales": sales}
    grown = generator.fit(tables, key=["sales=day,store_id"]).sample(scale=3)["sales"]
    assert sorted(grown["day"].to_pylist()) == sorted(days * 120)


def replaced(table, name, values):
    return table.set_column(table.column_names.index(name), name, pa.array(values))


@pytest.mark.parametrize("kind", [pa.string(), pa.date32()])
@pytest.mark.parametrize(
    "options", [{}, {"order_by": "opened"}, {"span": {"opened": "2030-01-01..2031-01-01"}}]
)
def test_never_stays_the_last_day_of_the_calendar(kind, options):
    source = tickets("%Y-%m-%d")
    closed = [day if n % 3 and day else "9999-12-31" for n, day in enumerate(source["closed"].to_pylist())]
    source = replaced(source, "closed", closed).cast(pa.schema({"opened": kind, "closed": kind}))
    made = generator.fit(source).sample(2000, **options)["closed"].cast(pa.string()).to_pylist()
    assert {day for day in made if not day.startswith("20")} == {"9999-12-31"}
    assert made.count("9999-12-31") / 2000 == pytest.approx(closed.count("9999-12-31") / 600, abs=0.05)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("stray", ["n/a", "2021-02-30", "2021-03-04 10:00:00.1234567"])
def test_evaluate_names_a_stray_text_and_judges_the_rest(layout, stray):
    source = tickets(layout)
    result = generator.evaluate(
        source, replaced(source, "opened", [stray, *source["opened"].to_pylist()[1:]])
    )
    (finding,) = result.findings
    assert finding.check == "types"
    assert repr(stray) in finding.message


def test_a_holdout_may_have_offsets():
    source = tickets(LAYOUTS[-1])
    made = generator.fit(source[:300]).sample(600)
    assert "membership" in generator.evaluate(source[:300], made, holdout=source[300:]).scores


def test_days_that_are_labels_are_held_to_no_order():
    source = pa.table(
        [days.dictionary_encode() for days in tickets("%Y-%m-%d").columns], ["opened", "closed"]
    )
    assert generator.evaluate(source, generator.fit(source).sample(600)).findings == []


def test_evaluate_sees_orders_across_tables_and_counts_orphans():
    joined, placed = tickets("%Y-%m-%d").drop_null().to_pydict().values()
    ids, days = list(range(len(joined))), sorted({*placed})
    source = {
        "users": pa.table({"id": ids, "joined": joined}),
        "orders": pa.table({"user_id": ids * 2, "placed": placed * 2}),
        "days": pa.table({"day": days}),
    }
    made = source | {
        "users": replaced(source["users"], "joined", joined[::-1]),
        "orders": replaced(source["orders"], "placed", ["n/a", *(placed * 2)[1:]]),
    }
    findings = generator.evaluate(source, made, link=["orders.placed=days.day"]).findings
    messages = {finding.subject: finding.message for finding in findings}
    assert "orders.placed >= users.joined" in messages
    assert messages["orders.placed=days.day"].startswith("1 row has no parent")


@pytest.mark.parametrize("kind", ["category", "text", "entity"])
def test_evaluate_reads_times_as_it_is_told(kind):
    source, told = tickets(LAYOUTS[2]), {"opened": kind}
    findings = generator.evaluate(source, generator.fit(source, kind=told).sample(600), kind=told).findings
    assert [finding for finding in findings if finding.check in ("rules", "types")] == []


def test_evaluate_sees_the_time_of_the_last_child():
    placed = tickets(LAYOUTS[2])["opened"].to_pylist()
    users = pa.table({"id": range(200), "last_order": [max(placed[n::200]) for n in range(200)]})
    source = {"users": users, "orders": pa.table({"user_id": [*range(200)] * 3, "placed": placed})}
    made = source | {"users": replaced(users, "last_order", [max(placed)] * 200)}
    subjects = [finding.subject for finding in generator.evaluate(source, made).findings]
    assert "users.last_order = max(orders.placed)" in subjects


def test_a_span_of_a_time_with_an_open_end_is_refused():
    days = pa.table({"until": [*tickets("%Y-%m-%d")["opened"].to_pylist(), *["9999-12-31"] * 50]})
    with pytest.raises(generator.HundredfoldError, match="open end"):
        generator.fit(days).sample(10, span={"until": "2030-01-01..2031-01-01"})
