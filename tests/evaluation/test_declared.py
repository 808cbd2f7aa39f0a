"""What a source's catalogue declares, on each engine, against outputs in folders and behind URLs."""

import pyarrow as pa
import pytest
from pyarrow import csv, parquet

from generator import evaluate
from generator.schema import open_database
from generator.source.connections import Database
from tests import mysql, postgres

TABLES = [
    "CREATE TABLE shops (id integer PRIMARY KEY, code varchar(6) NOT NULL UNIQUE)",
    """CREATE TABLE sales (
        id integer PRIMARY KEY, shop integer NOT NULL, paid numeric(8, 2), note varchar(8),
        sold date, sent date, FOREIGN KEY (shop) REFERENCES shops (id),
        CHECK (paid > 0.1), CHECK (note LIKE 'n%' OR note IN ('ok', 'it''s')), CHECK (sent >= sold)
    )""",
]
ENGINES = ["sqlite", "duckdb", "postgres", "mysql"]


def filled(engine, path, shops):
    servers = {"postgres": postgres.new_database, "mysql": mysql.new_database}
    url = servers[engine]() if engine in servers else f"{engine}:///{path}"
    notes = ["'n1'", "'ok'", "'it''s'", "NULL"]
    sales = (
        f"({n}, {n % shops}, {n % 7}.25, {notes[n % 4]}, '2024-01-0{1 + n % 5}', '2024-01-0{5 + n % 2}')"
        for n in range(3 * shops)
    )
    with Database.at(url).connect() as connection:
        for statement in TABLES:
            connection.execute(statement)
        connection.execute("INSERT INTO shops VALUES " + ", ".join(f"({n}, 'S{n}')" for n in range(shops)))
        connection.execute(f"INSERT INTO sales VALUES {', '.join(sales)}")
    return url


def with_first(table, **values):
    rows = table.to_pylist()
    return pa.Table.from_pylist([rows[0] | values, *rows[1:]], table.schema)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_database_passes_and_one_bad_row_fails_each_constraint(engine, tmp_path):
    source, output = filled(engine, tmp_path / "real.db", 40), filled(engine, tmp_path / "made.db", 120)
    found = evaluate(source, output)
    assert not found.findings and not found.partly_checked
    assert sum(constraint.check == "checks" for constraint in found.constraints) == 3

    tables = open_database(output)[1]
    shops, sales = tables["shops"], tables["sales"]
    sales = with_first(
        sales, id=1, shop=None, paid=0, note="far too long", sent=sales["sold"][0].as_py().replace(2023)
    )
    (folder := tmp_path / "out").mkdir()
    parquet.write_table(with_first(shops, code="S1")[:-1], folder / "shops.parquet")
    (csv.write_csv if engine == "sqlite" else parquet.write_table)(
        sales, folder / f"sales.{'csv' if engine == 'sqlite' else 'parquet'}"
    )
    # The one row is most likely not among the five that are scored.
    checks = evaluate(source, folder, output_rows=5).checks
    assert len(checks["checks"]) == 3 and all("1 row has" in f.message for f in checks["checks"])
    assert {f.subject for f in checks["keys"]} == {"shops.code", "sales.id"}
    assert [f.subject for f in checks["links"]] == ["sales.shop=shops.id"]
    assert [f.subject for f in checks["nulls"]] == ["sales.shop"]
    # DuckDB forgets a declared length.
    assert [f.subject for f in checks["lengths"]] == ["sales.note"] * (engine != "duckdb")


def test_a_check_that_cannot_be_tested_is_reported_as_such(tmp_path):
    with Database.at(url := filled("sqlite", tmp_path / "real.db", 40)).connect() as connection:
        connection.create_function("mine", 1, bool, deterministic=True)
        connection.execute("CREATE TABLE tags (tag text CHECK (mine(tag)))")
        connection.execute("INSERT INTO tags VALUES ('a'), ('b')")
    found = evaluate(url, url)
    (unchecked,) = found.partly_checked
    assert "mine" in unchecked.note and "1 not at all" in found.summary and not found.findings
