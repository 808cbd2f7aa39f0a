"""Keys and links hold at any scale, whatever the shape of the database."""

import pickle
import uuid
from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

from generator import HundredfoldError
from tests.database.checks import Database, check_grown, sql, value
from tests.database.random_schemas import random_database


def table(size, **columns):
    """Each column is a function of the row's number, or that and a type."""
    typed = {name: spec if isinstance(spec, tuple) else (spec, None) for name, spec in columns.items()}
    return pa.table({name: pa.array(map(nth, range(size)), type_) for name, (nth, type_) in typed.items()})


def ids(size, **columns):
    return table(size, id=lambda n: n + 1, **columns)


def some(size, salt=1):
    """Ids up to `size`, in no order."""
    return lambda n: (n * n * 31 + n * salt * 7919) % 10007 % size + 1


def typed_keys(parent, child):
    """A parent and a child whose keys are these functions of an id, with these types."""
    orders = ids(120, p=(lambda n: child[0](some(50)(n)), child[1]))
    return Database(
        {"p": table(40, id=(lambda n: parent[0](n + 1), parent[1])), "c": orders}, ["p=id"], ["c.p=p.id"]
    )


def nth_uuid(n):
    return uuid.UUID(int=n**20 % 2**128, version=4)


SHAPES = {
    "several parents, and two links to one": Database(
        {"a": ids(40), "b": ids(50), "c": ids(200, x=some(40), y=some(40, 2), z=some(50, 3))},
        ["a=id", "b=id", "c=id"],
        ["c.x=a.id", "c.y=a.id", "c.z=b.id"],
    ),
    "many to many": Database(
        {
            "a": ids(40),
            "b": ids(35),
            "ab": table(200, a=lambda n: n // 5 + 1, b=lambda n: (n // 5 + n % 5 * 3) % 35 + 1),
        },
        ["a=id", "b=id", "ab=a,b"],
        ["ab.a=a.id", "ab.b=b.id"],
    ),
    "pairs within one table": Database(
        {"a": ids(40), "aa": table(120, x=lambda n: n // 3 + 1, y=lambda n: n * 7 % 40 + 1)},
        ["a=id", "aa=x,y"],
        ["aa.x=a.id", "aa.y=a.id"],
    ),
    "one to one": Database(
        {"a": ids(60), "b": ids(45), "c": ids(40, a=lambda n: n + 9, b=lambda n: 45 - n)},
        ["a=id", "b=id", "c=id", "c=a", "c=b"],
        ["c.a=a.id", "c.b=b.id"],
    ),
    "tenants": Database(
        {
            "tenants": ids(4),
            "users": table(80, t=lambda n: n % 4 + 1, id=lambda n: n // 4 + 1),
            "goods": table(60, t=lambda n: n % 4 + 1, id=lambda n: n // 4 + 1),
            "sales": table(300, t=lambda n: n % 4 + 1, id=lambda n: n // 4 + 1, u=some(20), g=some(15, 2)),
        },
        ["tenants=id", "users=t,id", "goods=t,id", "sales=t,id"],
        [
            *(f"{c}.t=tenants.id" for c in ("users", "goods", "sales")),
            "sales.t,u=users.t,id",
            "sales.t,g=goods.t,id",
        ],
    ),
    "fixed tenants": Database(
        {
            "tenants": ids(4),
            "users": table(160, t=lambda n: n % 4 + 1, id=lambda n: n // 4 + 1),
            "sales": table(300, t=lambda n: n % 4 + 1, id=lambda n: n // 4 + 1, u=some(45)),
        },
        ["tenants=id", "users=t,id", "sales=t,id"],
        ["users.t=tenants.id", "sales.t=tenants.id", "sales.t,u=users.t,id"],
        fixed=("tenants",),
    ),
    "tenants with no table": Database(
        {
            "users": table(120, t=lambda n: n // 3 + 1, id=lambda n: n % 3 + 1),
            "goods": table(160, t=lambda n: n // 4 + 1, id=lambda n: n % 4 + 1),
            "sales": ids(300, t=some(40), u=some(3), g=some(4, 2)),
        },
        ["users=t,id", "goods=t,id", "sales=id"],
        ["sales.t,u=users.t,id", "sales.t,g=goods.t,id"],
    ),
    "overlapping keys": Database(
        {
            **{name: ids(40) for name in "abc"},
            "abc": table(
                120, a=lambda n: n // 3 + 1, b=lambda n: n % 40 + 1, c=lambda n: (n + n // 40) % 40 + 1
            ),
        },
        ["a=id", "b=id", "c=id", "abc=a,b", "abc=b,c"],
        [f"abc.{name}={name}.id" for name in "abc"],
    ),
    "a hierarchy and a cycle": Database(
        {
            "teams": ids(8, head=lambda n: n * 5 + 1),
            "staff": ids(50, boss=lambda n: n // 3 or None, team=some(8)),
        },
        ["teams=id", "staff=id"],
        ["teams.head=staff.id", "staff.boss=staff.id", "staff.team=teams.id"],
    ),
    "mutual primary keys": Database(
        {"a": ids(40), "b": ids(40), "c": ids(90, b=some(40))},
        ["a=id", "b=id", "c=id"],
        ["a.id=b.id", "b.id=a.id", "c.b=b.id"],
    ),
    "nulls and orphans": Database(
        {
            "a": ids(40),
            "b": ids(50, a=lambda n: n + 1),
            "c": ids(200, b=lambda n: some(60)(n) if n % 7 else None),
        },
        ["a=id", "b=a", "c=id"],
        ["b.a=a.id", "c.b=b.a"],
    ),
    "empty tables": Database(
        {
            "a": ids(40, none=(lambda n: None, pa.int64())),
            "before": ids(1)[:0],
            "after": ids(1, a=some(40))[:0],
        },
        ["a=id", "before=id", "after=id"],
        ["after.a=a.id"],
    ),
    "a fixed table between growing ones": Database(
        {"a": ids(40), "b": ids(10, a=some(40)), "c": ids(90, b=some(10))},
        ["a=id", "b=id", "c=id"],
        ["b.a=a.id", "c.b=b.id"],
        fixed=("b",),
    ),
    "a key that passes through a fixed table": Database(
        {"a": ids(40), "b": ids(10), "c": table(90, b=lambda n: n % 10 + 1, id=lambda n: n // 10)},
        ["a=id", "b=id", "c=b,id"],
        ["b.id=a.id", "c.b=b.id"],
        fixed=("b",),
    ),
    "one row each": Database({"a": ids(1, x=float), "b": ids(1, a=some(1))}, ["a=id", "b=id"], ["b.a=a.id"]),
    "dates in keys": Database(
        {
            "days": table(20, day=lambda n: date(2024, 1, n + 1)),
            "a": ids(10),
            "b": table(200, a=lambda n: n // 20 + 1, day=lambda n: date(2024, 1, 1) + timedelta(n % 20)),
        },
        ["days=day", "a=id", "b=a,day"],
        ["b.a=a.id", "b.day=days.day"],
        fixed=("days",),
    ),
    "unique text": Database(
        {
            "a": ids(
                26,
                email=lambda n: f"ann.{chr(97 + n)}@mail.test",
                name=lambda n: f"{['Mary', 'John'][n % 2]} {chr(65 + n)}. Smith",
                colour=lambda n: f"Pale {chr(97 + n)}",
                code=lambda n: chr(65 + n) if n % 3 else None,
            ),
            "b": ids(60, email=lambda n: f"ann.{chr(96 + some(26)(n))}@mail.test"),
        },
        ["a=id", "a=email", "a=name", "a=colour", "a=code"],
        ["b.email=a.email"],
    ),
    "small integers": typed_keys((int, pa.int8()), (int, pa.uint8())),
    "decimals": typed_keys((Decimal, pa.decimal128(4, 1)), (Decimal, pa.decimal128(2, 0))),
    "floats for integers": typed_keys((int, pa.int32()), (float, pa.float32())),
    "padded text": typed_keys(*[("C{:02}".format, pa.string())] * 2),
    "text for integers": typed_keys((int, pa.int16()), (str, pa.large_string())),
    "dictionaries": typed_keys(*[("C{:02}".format, pa.dictionary(pa.int8(), pa.string()))] * 2),
    "UUIDs": typed_keys(*[(lambda n: nth_uuid(n).bytes, pa.uuid())] * 2),
    "UUIDs as text": typed_keys(*[(lambda n: str(nth_uuid(n)), pa.string())] * 2),
    "bytes": typed_keys(*[(lambda n: nth_uuid(n).bytes, pa.binary())] * 2),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_holds_at_every_scale(shape):
    model = pickle.loads(pickle.dumps(SHAPES[shape].fit()))
    for scale in (1, 1.01, 2.5, 1000):
        check_grown(SHAPES[shape], model.sample(scale=scale), scale)


@pytest.mark.parametrize("seed", range(20))
def test_a_random_schema_holds(seed):
    source = random_database(seed)
    model = pickle.loads(pickle.dumps(source.fit()))
    for scale in (1.3, 3):
        check_grown(source, model.sample(scale=scale), scale)


def test_a_key_widens_only_when_it_must():
    model = SHAPES["small integers"].fit()
    types = [model.sample(scale=scale)["p"].schema.field("id").type for scale in (2, 4)]
    assert types == [pa.int8(), pa.int64()]


def test_a_hierarchy_keeps_its_depths():
    source = SHAPES["a hierarchy and a cycle"]
    depths = """WITH RECURSIVE t AS (SELECT id, 0 AS depth FROM staff WHERE boss IS NULL
        UNION ALL SELECT s.id, depth + 1 FROM staff s JOIN t ON s.boss = t.id)
        SELECT depth, count(*) FROM t GROUP BY 1 ORDER BY 1"""
    grown = source.fit().sample(scale=7)
    assert sql(grown, depths) == [(depth, 7 * count) for depth, count in sql(source.tables, depths)]


def test_a_reply_stays_with_its_post():
    comments = ids(400, author=some(200), post=lambda n: n % 40 + 1, parent=lambda n: max(0, n - 39) or None)
    tables = {"authors": ids(200), "posts": ids(40), "comments": comments}
    links = ["comments.author=authors.id", "comments.post=posts.id", "comments.parent=comments.id"]
    grown = Database(tables, [f"{name}=id" for name in tables], links).fit().sample(scale=6)
    same = "SELECT count(*) FROM comments c JOIN comments p ON (p.id, p.post) = (c.parent, c.post)"
    assert value(grown, same) == 6 * 360


def test_links_join_the_copies_into_one_whole():
    pairs = SHAPES["many to many"].fit().sample(scale=50)["ab"].to_pylist()
    reached, before = {("a", pairs[0]["a"])}, 0
    while before < (before := len(reached)):
        reached |= {end for pair in pairs if not reached.isdisjoint(pair.items()) for end in pair.items()}
    assert len(reached) == 50 * (40 + 35)


def test_a_fraction_gives_about_that_many_rows():
    source = SHAPES["several parents, and two links to one"]
    for name, grown in source.fit().sample(scale=2.5).items():
        assert len(grown) == pytest.approx(2.5 * len(source.tables[name]), rel=0.08)


def test_a_key_that_cannot_grow_is_refused():
    with pytest.raises(HundredfoldError, match=r"days can't grow.*--drop-key"):
        SHAPES["dates in keys"]._replace(fixed=()).fit()


def test_links_that_cannot_both_hold_are_refused():
    with pytest.raises(HundredfoldError, match=r"sales.t is in the links .* --drop-link"):
        SHAPES["tenants"]._replace(fixed=("goods",)).fit()


@pytest.mark.parametrize("scale", [1, 4.5])
def test_a_sampled_database_grows_from_its_whole_size(scale):
    """A tenth of the orders refer to nearly all products and shops."""
    tables = {
        "customers": ids(3000),
        "shops": ids(3),
        "products": ids(150, shop=some(3)),
        "orders": ids(
            12000, customer=lambda n: n // 4 + 1, product=some(150), shop=lambda n: some(3)(some(150)(n) - 1)
        ),
    }
    links = [
        "orders.customer=customers.id",
        "orders.product=products.id",
        "orders.shop=shops.id",
        "products.shop=shops.id",
    ]
    grown = (
        Database(tables, [f"{name}=id" for name in tables], links).fit(sample_rows=2000).sample(scale=scale)
    )
    for name, source in tables.items():
        assert len(grown[name]) == pytest.approx(scale * len(source), rel=0.15), name
        assert value(grown, f"SELECT count(DISTINCT id) FROM {name}") == len(grown[name])
    joined = """SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer
        JOIN products p ON (p.id, p.shop) = (o.product, o.shop) JOIN shops s ON s.id = o.shop"""
    assert value(grown, joined) == len(grown["orders"])


def test_a_few_employees_and_what_they_own_keep_their_scale_under_a_sample():
    tables = {
        "staff": pa.table({"id": range(9)}),
        "beats": pa.table({"staff": [n % 9 for n in range(45)], "area": range(45)}),
        "buyers": pa.table({"id": range(900)}),
        "sales": pa.table(
            {"id": range(9000), "buyer": [*range(900)] * 10, "staff": [n // 7 % 9 for n in range(9000)]}
        ),
    }
    keys = ["staff=id", "beats=staff,area", "buyers=id", "sales=id"]
    source = Database(tables, keys, ["beats.staff=staff.id", "sales.buyer=buyers.id", "sales.staff=staff.id"])
    grown = source.fit(sample_rows=1000).sample(scale=10)
    assert {name: len(grown[name]) / len(tables[name]) for name in tables} == pytest.approx(
        dict.fromkeys(tables, 10), rel=0.2
    )
