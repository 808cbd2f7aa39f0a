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
