from datetime import date
from pathlib import Path

import pytest
from pyarrow import csv

import generator
from generator import HundredfoldError, evaluate
from tests.postgres import new_database, query

EXAMPLE = Path(generator.__file__).parent / "examples" / "shop.sqlite"
QUERIES = """\ufeff-- Lines; with their orders
SELECT * FROM lines JOIN orders USING (order_id) WHERE 'a;b' <> '';
/* By region */ SELECT region_id, count(*) FROM customers GROUP BY 1;
SELECT nothing FROM orders;
-- Early orders
SELECT * FROM orders WHERE placed < DATE '2023-06-01'
"""


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "queries.sql").write_text(text, encoding="utf-8")
        return tmp_path / "queries.sql"

    return write


def test_rows_are_set_beside_what_the_scale_predicts(shop, written, changed):
    real, made = shop(100, seed=1), shop(500, seed=2)
    made["orders"] = changed(made["orders"], placed=[date(2024, 1, 1)] * len(made["orders"]))
    joined, report, broken, early = evaluate(real, made, queries=written(QUERIES)).queries
    assert (joined.title, report.title) == ("Lines; with their orders", "By region")
    assert (joined.source.rows, joined.output.rows) == (len(real["lines"]), len(made["lines"]))
    assert (joined.scaled.rows, joined.remark) == (len(made["lines"]), "grows with the scale")
    assert (report.output.rows, report.scaled.rows, report.remark) == (4, 20, "as in the source")
    assert report.scaled.seconds == pytest.approx(5 * report.source.seconds)
    assert broken.output.rows is None and "nothing" in broken.remark
    assert early.remark == "too few rows"


def test_two_databases_of_one_engine_are_queried_there_and_never_changed(written, tmp_path):
    (copy := tmp_path / "copy.sqlite").write_bytes(EXAMPLE.read_bytes())
    queries = written("SELECT sqlite_version() FROM categories; WITH a AS (SELECT 1) DELETE FROM orders")
    own, deleting = evaluate(EXAMPLE, copy, queries=queries).queries
    assert (own.source.rows, own.output.rows) == (6, 6)
    assert "readonly" in deleting.output.error and copy.read_bytes() == EXAMPLE.read_bytes()


def test_two_postgres_databases_are_judged_and_queried_on_their_server(written):
    script = """
    CREATE TABLE shops (id uuid PRIMARY KEY, opened date NOT NULL);
    CREATE TABLE sales (shop uuid REFERENCES shops, at timestamptz, paid numeric(8, 2), UNIQUE (shop, at));
    INSERT INTO shops SELECT md5('{0} ' || n)::uuid, date '2020-01-01' + n % 40
    FROM generate_series(1, {0}) n;
    INSERT INTO sales SELECT id, opened + n * interval '1 hour', n * 1.5 FROM shops, generate_series(1, 3) n;
    """
    real, made = new_database(), new_database()
    query(real, script.format(40))
    query(made, script.format(120))
    found = evaluate(real, made, queries=written("SELECT 1 / 0; SELECT ctid FROM sales WHERE 'a' LIKE '%'"))
    assert not found.findings and found["children"] == 0
    assert [q.remark for q in found.queries] == ["division by zero", "grows with the scale"]


def test_a_single_table_has_the_name_of_its_file(hundredfold, source, written, tmp_path):
    csv.write_csv(source[:90], tmp_path / "orders.csv")
    csv.write_csv(source[:630], tmp_path / "made.csv")
    queries = written("-- All\nSELECT placed + 1 FROM orders")
    done = hundredfold("evaluate", "orders.csv", "made.csv", "--queries", queries, cwd=tmp_path)
    assert " 90 in " in done.stdout and " 630 in " in done.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [("DROP TABLE orders;", "is not a query"), ("-- soon\n;", "holds no query"), ("SELECT 'a", "Can't read")],
)
def test_a_bad_file_is_refused_before_any_work(written, text, message):
    with pytest.raises(HundredfoldError, match=message):
        evaluate("none.csv", "none", queries=written(text))
