"""Every type comes out as it went in, within its range, with its share of nulls."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import generator
from generator.columns import recognise
from tests.tables import grow, kinds_of, office_hours, random, share

STEPS = random().integers(0, 60_000, 200)
MASK = np.arange(200) % 5 == 0


def ticks(type_, scale=1, storage=np.int64):
    return pa.array((STEPS * scale).astype(storage), mask=MASK).view(type_)


def listed(values, type_=None):
    return pa.array([None if hidden else value for value, hidden in zip(values, MASK, strict=True)], type_)


ARRAYS = [
    *(pa.array(STEPS % 100, mask=MASK).cast(t) for t in (pa.int8(), pa.uint16(), pa.int32(), pa.uint64())),
    listed([2**63 + int(step) for step in STEPS], pa.uint64()),
    listed(STEPS / 100),
    listed(STEPS / 7 - 4000),
    listed(STEPS / 10).cast(pa.float32()),
    listed(STEPS / 7).cast(pa.float32()),
    listed(STEPS / 700).cast(pa.float16()),
    listed(10.0 ** (STEPS / 100 - 300)),
    *(
        listed([Decimal(int(step) - 30_000) / 100 for step in STEPS], type_)
        for type_ in (pa.decimal32(7, 2), pa.decimal64(12, 2), pa.decimal128(7, 2), pa.decimal256(50, 3))
    ),
    listed([Decimal(10**24 + int(step) % 50) for step in STEPS], pa.decimal128(38, 0)),
    ticks(pa.date32(), storage=np.int32),
    ticks(pa.date64(), 86_400_000),
    ticks(pa.time32("s"), storage=np.int32),
    ticks(pa.time64("ns"), 10**9),
    ticks(pa.timestamp("s"), 977),
    ticks(pa.timestamp("ns", "Europe/Berlin"), 977_000_000_000),
    ticks(pa.timestamp("ms", "+02:00"), 977_001),
    ticks(pa.duration("us"), 3),
    listed(STEPS % 2 == 0),
    *(
        listed([f"é{step % 4}" for step in STEPS], t)
        for t in (
            pa.string(),
            pa.large_string(),
        )
    ),
    listed([f"k{step % 4}" for step in STEPS])
    .dictionary_encode()
    .cast(pa.dictionary(pa.int8(), pa.string())),
    *(listed([bytes([step % 4]) for step in STEPS], t) for t in (pa.binary(), pa.binary(1))),
    listed([[int(step % 3)] * (step % 2) for step in STEPS]),
    listed([{"a": int(step % 3), "b": ["x"]} for step in STEPS]),
    listed([[("a", int(step % 3))] for step in STEPS], pa.map_(pa.string(), pa.int8())),
    listed([uuid.UUID(int=int(step % 3)).bytes for step in STEPS], pa.uuid()),
]


@pytest.mark.parametrize("array", ARRAYS, ids=lambda array: str(array.type))
def test_ticks_decode_to_the_source(array):
    (column,) = recognise(pa.table({"x": array}))
    assert column.decode(column.ticks.copy()).equals(array)


@pytest.mark.parametrize("method", ["calibrated", "smote", "recombine", "marginal"])
def test_every_type_keeps_its_type_range_and_nulls(method, tmp_path):
    source = pa.table({f"x{index}": array for index, array in enumerate(ARRAYS)})
    generator.fit(source, method=method).save(tmp_path / "all.model")
    made = generator.load(tmp_path / "all.model").sample(2000)
    made.validate(full=True)
    assert made.schema.types == source.schema.types
    for real, new in zip(source.columns, made.columns, strict=True):
        assert new.null_count / len(new) == pytest.approx(0.2, abs=0.03)
        seen, values = ([v for v in column.to_pylist() if v is not None] for column in (real, new))
        if isinstance(seen[0], int | float | Decimal | dt.date | dt.time | dt.timedelta):
            assert min(seen) <= min(values) <= max(values) <= max(seen), real.type
        elif real.type != pa.uuid():
            assert set(map(str, values)) == set(map(str, seen))


def test_blanks_stay_nulls_in_their_own_column():
    x = [None] * 6 + list(random().normal(size=14))
    made = grow({"x": x, "y": random(1).normal(size=20)})
    assert share(made["x"], None) == pytest.approx(0.3, abs=0.02)
    assert None not in made["y"]
    assert not np.isnan([value for value in made["x"] if value is not None]).any()


def test_empty_and_constant_columns_stay_so():
    source = pa.table(
        {"a": pa.nulls(30, pa.int32()), "b": pa.nulls(30), "c": [2.5] * 30, "d": pa.nulls(30, pa.string())}
    )
    source = source.append_column("e", pa.nulls(30, pa.float64())).append_column(
        "f", pa.nulls(30, pa.date32())
    )
    made = generator.fit(source).sample(60)
    assert made.schema.types == source.schema.types
    assert made.to_pylist() == source.to_pylist() * 2


def test_mostly_blank_dates():
    dates = [dt.date(2024, 3, day) for day in (1, 5, 9, 14, 20, 28)]
    made = grow({"day": dates + [None] * 24, "x": random().normal(size=30)})["day"]
    assert share(made, None) == pytest.approx(0.8, abs=0.02)
    assert all(dates[0] <= day <= dates[-1] for day in made if day)


@pytest.mark.parametrize(
    "columns",
    [
        {"a": list("xyzxyz"), "b": list("ppqqrr"), "name": ["red", "green", "blue", "teal", "pink", "grey"]},
        {"a": list("abcab")},
        {"id": [7], "name": ["large"], "x": [1.5]},
    ],
)
def test_tiny_tables_give_seen_values(columns):
    assert {name: set(values) for name, values in grow(columns, 600).items()} == {
        n: set(v) for n, v in columns.items()
    }


def test_codes_are_never_interpolated():
    codes = ["00417", "08820", "73301"]
    assert set(grow({"code": codes * 10, "x": random().normal(size=30)})["code"]) == set(codes)


def test_integer_dates_and_clocks_stay_valid():
    days = [dt.date(2024, 1, 1) + dt.timedelta(int(day)) for day in random().integers(0, 3000, 200)]
    minutes = random(1).integers(300, 1440, 200)
    source = {"day": [int(f"{day:%Y%m%d}") for day in days], "at": minutes // 60 * 100 + minutes % 60}
    assert kinds_of(source) == {"day": "datecode", "at": "clock"}
    made = grow(source)
    assert len({dt.datetime.strptime(str(day), "%Y%m%d") for day in made["day"]}) > 200
    assert len({dt.time(*divmod(at, 100)) for at in made["at"]}) > 200


@pytest.mark.parametrize("type_", [pa.float64(), pa.decimal128(7, 2)])
def test_prices_gain_values_and_keep_their_decimals(type_):
    prices = pa.array([Decimal(int(cents)) / 100 for cents in random().integers(100, 20_000, 100)])
    made = grow({"price": prices.cast(pa.string()).cast(type_)})["price"]
    assert len(set(made)) > 1000
    assert all(round(price, 2) == price for price in made)


def test_a_step_is_kept_despite_a_dirty_row():
    quantities = [*(25 * random().integers(1, 4000, 299)), 1013]
    made = set(grow({"quantity": quantities})["quantity"])
    assert len(made) > 600
    assert {value for value in made if value % 25} == {1013}


def test_long_integers_are_exact():
    values = (10**18 + 1 + 2 * random().integers(0, 5, 50)).tolist()
    assert set(grow({"reading": values})["reading"]) == set(values)


def test_zeros_and_their_tail_are_kept():
    made = grow(
        {"gain": [0] * 95 + [5000, 7000, 12_000, 40_000, 99_999], "x": random().normal(size=100)}, 20_000
    )
    assert share(made["gain"], 0) == pytest.approx(0.95, abs=0.005)
    assert share(made["gain"], 99_999) == pytest.approx(0.01, abs=0.004)


@pytest.mark.parametrize("sentinels", [1, 30])
def test_a_sentinel_breeds_nothing_between(sentinels):
    made = grow({"x": [*np.round(random().uniform(0, 30, 200), 2), *[999] * sentinels]})["x"]
    assert {value for value in made if value > 30} == {999}


def test_infinity_and_nan_are_inherited():
    made = grow({"x": [*np.round(random().uniform(0, 9, 97), 1), np.inf, -np.inf, np.nan]}, 10_000)["x"]
    # One more or fewer among the table's 200 stand-ins moves a share by 0.005.
    assert share(made, np.inf) == pytest.approx(0.01, abs=0.006)
    assert np.isnan(made).mean() == pytest.approx(0.01, abs=0.004)
    assert all(round(value, 1) == value for value in made if np.isfinite(value))


def test_new_times_keep_weekdays_and_hours():
    source = office_hours(150, 900)
    made = grow({"at": source, "x": random().normal(size=150)})["at"]
    assert len({moment.date() for moment in made}) > 400
    assert all(moment.weekday() < 5 and 9 <= moment.hour < 17 for moment in made)


def test_firsts_of_the_month_stay_firsts():
    months = [dt.date(2000 + month // 12, month % 12 + 1, 1) for month in range(100)]
    assert {day.day for day in grow({"month": months})["month"]} == {1}


def test_a_kind_can_be_overridden_but_not_against_the_type():
    source = {"store": random().integers(0, 5000, 100), "label": list("ab") * 50}
    assert set(grow(source, fit={"kind": {"store": "category"}})["store"]) == set(source["store"])
    with pytest.raises(generator.HundredfoldError, match=r"'label'.*can't be read as number"):
        grow(source, fit={"kind": {"label": "number"}})
    with pytest.raises(generator.HundredfoldError, match="Did you mean 'store'"):
        grow(source, fit={"kind": {"stor": "key"}})


@pytest.mark.parametrize("method", ["novel", "calibrated", "smote", "parametric"])
def test_prices_keep_their_endings(method):
    prices = np.r_[np.round(random().lognormal(4, 1, 400) * 2) / 2 + 0.49, np.zeros(40)].round(2)
    made = np.array(grow({"price": prices}, fit={"method": method})["price"])
    assert set(np.rint(made[made != 0] * 100) % 100) == {49, 99}
    assert len(set(made) - set(prices)) > 20
