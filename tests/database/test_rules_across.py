"""Rules across rows and tables are found, kept, added and dropped."""

import random
import re
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import generator
from generator import HundredfoldError
from generator.schema import open_database
from tests.database.checks import Database, check_grown, sql, value

ORDERS = "orders o JOIN customers c ON c.id = o.customer"
#: Each rule as `inspect` prints it, and a query for the rows that break it.
RULES = {
    "orders.ship_to = customers.address": f"FROM {ORDERS} WHERE ship_to <> address",
    "lines.price = products.price": "FROM lines l JOIN products p ON p.id = product WHERE l.price <> p.price",
    "orders.total = sum(lines.price * lines.units)": """FROM orders o
        WHERE total IS DISTINCT FROM (SELECT sum(price * units) FROM lines WHERE order_ = o.id)""",
    "orders.items = count(lines)": """FROM orders o
        WHERE items <> (SELECT count(*) FROM lines WHERE order_ = o.id)""",
    "customers.first_order = min(orders.placed)": """FROM customers c
        WHERE first_order IS DISTINCT FROM (SELECT min(placed) FROM orders WHERE customer = c.id)""",
    'customers.joined < "min(entries.booked)"': """FROM entries JOIN customers c ON c.id = customer
        WHERE booked < joined""",
    "entries.balance = running_sum(entries.amount signed by entries.side)": """FROM entries
        QUALIFY balance <> sum(if(side = 'in', amount, -amount))
        OVER (PARTITION BY customer ORDER BY booked)""",
    'hires.back < "next(hires.taken by car)"': """FROM hires
        QUALIFY back > lead(taken) OVER (PARTITION BY car ORDER BY taken)""",
}
AISLE_COLUMNS = ["id", "sold", "takings", "dearest"]
AISLE_TOTALS = """SELECT a.range, count(paid), round(sum(paid), 2), max(paid)
    FROM range(13) a LEFT JOIN sales ON aisle = a.range GROUP BY 1 ORDER BY 1"""


def broken(tables, query):
    return value(tables, f"SELECT count(*) FROM ({query})")


def listed(model):
    return [rule["rule"] for rule in model.describe()["rules"]]


@pytest.mark.parametrize("scale", [1, 1.01, 2.5, 40])
def test_every_rule_holds(source, model, scale):
    check_grown(source, grown := model.sample(scale=scale), scale)
    within = {
        "joined first": f"FROM {ORDERS} WHERE placed < joined",
        "back later": "FROM hires WHERE back < taken",
    }
    assert not {rule: count for rule, query in (RULES | within).items() if (count := broken(grown, query))}


@pytest.mark.parametrize(
    "options", [{"sample_rows": 1500}, {"fixed": "customers"}, {"fixed": "lines"}], ids=str
)
def test_the_listed_rules_hold_under_a_sample_or_beside_a_fixed_table(source, options):
    fixed, rows = ("colours", options.get("fixed")), options.get("sample_rows")
    model = source._replace(fixed=fixed).fit(sample_rows=rows)
    rules, grown = RULES.keys() & listed(model), model.sample(scale=3.5)
    assert len(rules) >= 4
    assert not [rule for rule in rules if broken(grown, RULES[rule])]


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_is_dropped_as_it_is_printed(source, model, rule):
    assert rule in listed(model)
    assert rule not in listed(source.fit(drop_rule=[rule]))


def test_rules_are_added_as_they_are_printed(source):
    assert broken(source.fit(drop_rule=["all"]).sample(scale=3), RULES["lines.price = products.price"])
    model = source.fit(drop_rule=["all"], rule=[*RULES])
    assert sorted(listed(model)) == sorted(RULES)
    grown = model.sample(scale=3)
    assert not [rule for rule, query in RULES.items() if broken(grown, query)]


def test_an_order_between_parent_and_child_can_be_added(source):
    grown = source.fit(drop_rule=["all"], rule=["customers.joined <= orders.placed"]).sample(scale=3)
    assert not broken(grown, f"FROM {ORDERS} WHERE placed < joined")


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("drop_rule", "orders.total = sum(lines.units)", "wasn't found"),
        ("rule", "cars.seats <= products.price", "can't be kept"),
        ("rule", "total <= items", "TABLE.COLUMN"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(source, option, text, message):
    with pytest.raises(HundredfoldError, match=message):
        source.fit(**{option: [text]})


@pytest.mark.parametrize("size", [4, 12, 40, 400])
def test_no_rule_is_found_by_chance(size):
    draw = random.Random(size)

    def noise(rows, **columns):
        makers = {
            "flag": lambda: draw.random() < 0.9,
            "stars": lambda: draw.randint(1, 5),
            "amount": lambda: round(draw.uniform(0, 100), 2),
            "size": lambda: draw.choice("SML"),
            "seen": lambda: datetime(2024, 1, 1) + timedelta(seconds=draw.randrange(10**7)),
        }
        drawn = {name: [make() for _ in range(rows)] for name, make in makers.items()}
        return pa.table({"id": range(rows), **columns, **drawn})

    tables = {"a": noise(size), "b": noise(3 * size, a=[draw.randrange(size) for _ in range(3 * size)])}
    assert not listed(Database(tables, ["a=id", "b=id"], ["b.a=a.id"]).fit())


def test_a_job_file_drops_the_rules_that_init_lists(source, hundredfold, tmp_path):
    (folder := tmp_path / "bank").mkdir()
    for name, table in source.tables.items():
        pq.write_table(table, folder / f"{name}.parquet")
    text = hundredfold("init", folder, *(f"--link={link}" for link in source.links)).stdout
    head, key, rules = text.replace("scale: 100", "scale: 2").partition("# drop_rule:")
    assert "running_sum" in rules
    kept = "".join(line for line in rules.splitlines(True) if "count(" not in line)
    (job := tmp_path / "job.yaml").write_text(head + re.sub("(?m)^# ", "", key + kept))
    hundredfold("run", job)
    grown = open_database(tmp_path / "out")[1]
    assert broken(grown, RULES["orders.total = sum(lines.price * lines.units)"])
    assert not broken(grown, RULES["orders.items = count(lines)"])


def test_a_price_that_mostly_repeats_the_list_price_never_passes_it():
    draw = random.Random(1)
    prices = [round(draw.uniform(5, 90), 2) for _ in range(80)]
    sold = [draw.randrange(80) for _ in range(2000)]
    paid = [round(prices[product] * draw.choice([1, 1, 0.8]), 2) for product in sold]
    tables = {
        "products": pa.table({"id": range(80), "price": prices}),
        "lines": pa.table({"id": range(2000), "product": sold, "price": paid}),
    }
    model = Database(tables, ["products=id", "lines=id"], ["lines.product=products.id"]).fit()
    assert "lines.price <= products.price" in listed(model)
    joined, grown = "FROM lines l JOIN products p ON p.id = product", model.sample(scale=10)
    assert not broken(grown, f"{joined} WHERE l.price > p.price")
    assert broken(grown, f"{joined} WHERE l.price < p.price") == pytest.approx(20_000 / 3, rel=0.15)


def aisles(count_type="int64"):
    """A fixed table that sums up the sales. The last aisle has none."""
    draw = random.Random(2)
    sales = {"id": range(900), "aisle": [int(12 * draw.random() ** 2) for _ in range(900)]}
    sales = pa.table(sales | {"paid": [round(draw.uniform(1, 80), 2) for _ in range(900)]})
    table = pa.table(
        dict(zip(AISLE_COLUMNS, zip(*sql({"sales": sales}, AISLE_TOTALS), strict=True), strict=True))
    )
    table = table.set_column(1, "sold", table["sold"].cast(count_type))
    tables = {"aisles": table, "sales": sales}
    return Database(tables, ["aisles=id", "sales=id"], ["sales.aisle=aisles.id"], ("aisles",))


@pytest.mark.parametrize("scale", [1, 2.5, 43])
def test_a_fixed_table_sums_up_all_the_copies_of_its_children(scale, tmp_path):
    aisles().fit().save(tmp_path / "model")
    grown = generator.load(tmp_path / "model").sample(scale=scale)
    assert sql(grown, "FROM aisles ORDER BY id") == sql(grown, AISLE_TOTALS)


def test_a_total_that_outgrows_its_type_is_refused():
    with pytest.raises(HundredfoldError, match=r"aisles\.sold sums up sales"):
        aisles("int16").fit().sample(scale=1000)
    assert aisles("int16").fit(drop_rule=["aisles.sold = count(sales)"]).sample(scale=1000)
