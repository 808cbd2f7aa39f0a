"""The examples of docs/related-tables.md. A small table with Superstore's columns stands for it."""

import os
import random
import re
import shutil
from datetime import date, timedelta
from pathlib import Path

import duckdb
import pyarrow.csv

from tests.postgres import PASSWORD
from tests.sinks.databases.steps import sql

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs" / "related-tables.md").read_text()


def block(language, place=-1):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)[place]


def test_the_shop_grows_and_its_orders_add_up(tmp_path, hundredfold, monkeypatch):
    _, verb, source, *flags = block("sh", 0).split()
    monkeypatch.chdir(tmp_path)
    hundredfold(verb, ROOT / source, *flags)
    with duckdb.connect() as connection:
        ((orders, adding_up),) = connection.execute(block("sql", 0)).fetchall()
    assert orders == adding_up and f"Both counts are {orders:,}." in PAGE


def order_lines():
    draw, row = random.Random(0), 0
    for order in range(400):
        customer = min(draw.randrange(150), draw.randrange(150))
        day = date(2016, 1, 1) + timedelta(draw.randrange(700))
        for _ in range(draw.randint(1, 4)):
            yield {
                "Row ID": (row := row + 1),
                "Order ID": f"CA-{100000 + order}",
                "Order Date": day,
                "Customer ID": f"CG-{10000 + customer}",
                "Customer Name": f"Café {customer}",
                "Segment": ("Consumer", "Corporate", "Home Office")[customer % 3],
                "Region": ("East", "West")[order % 2],
                "Category": draw.choice(["Furniture", "Technology"]),
                "Sales": round(draw.lognormvariate(4, 1), 2),
                "Quantity": draw.randint(1, 9),
            }


def test_a_flat_file_is_split_and_its_parts_join(tmp_path, hundredfold, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyarrow.csv.write_csv(flat := pyarrow.Table.from_pylist(list(order_lines())), "superstore.csv")
    Path("parts").mkdir()
    with duckdb.connect() as connection:
        connection.execute(block("sql", 1))
        hundredfold(*block("sh", 1).split()[1:])
        joined = """SELECT count(*) FROM 'big/lines/*.parquet' JOIN 'big/orders/*.parquet' USING ("Order ID")
            JOIN 'big/customers/*.parquet' USING ("Customer ID")"""
        assert connection.execute(joined).fetchall() == [(100 * len(flat),)]


def test_the_job_loads_two_tables_that_join(postgres, tmp_path, hundredfold):
    shutil.copytree(ROOT / "generator" / "examples", tmp_path / "generator" / "examples")
    (tmp_path / "shop.yaml").write_text(block("yaml").replace("50k", "500").replace("1M", "10k"))

    joined = "SELECT count(DISTINCT customer_id), count(*) FROM orders JOIN customers USING (customer_id)"
    for _ in range(2):
        done = hundredfold("run", tmp_path / "shop.yaml", env=os.environ | {"DATABASE_URL": postgres})
        assert sql(postgres, joined) == [(500, 10_000)]

    keys = "SELECT contype FROM pg_constraint WHERE conrelid IN ('orders'::regclass, 'customers'::regclass)"
    assert sorted(sql(postgres, f"{keys} AND contype <> 'n'")) == [("f",), ("p",), ("p",)]
    manifests = [path.read_text() for path in tmp_path.glob("out/*/_manifest.json")]
    assert len(manifests) == 2
    assert PASSWORD not in "".join([done.stderr, *manifests])
