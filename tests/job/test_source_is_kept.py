"""A database table that a job reads is never replaced."""

# ruff: noqa: F811

import shutil
from zipfile import ZipFile

import pytest

import generator
from generator.errors import HundredfoldError
from generator.job.checks import check_apart
from generator.job.load import load_folder
from generator.options.database import DatabaseOptions
from tests.postgres import PASSWORD, new_database, postgres  # noqa: F401
from tests.sinks.databases.clubs import ENGINES, contents, empty, filled
from tests.sinks.databases.conftest import url  # noqa: F401
from tests.sinks.databases.steps import get, put, sql

REAL = {"n": list(range(40))}


def is_refused(source, out, table, **reading):
    try:
        check_apart(source, {"out": out, "table": table, "if_exists": "replace", **reading})
    except HundredfoldError as error:
        assert "would destroy the real rows" in str(error)
        return True
    return False


def respelt(url, tmp_path):
    engine, _, place = url.partition("://")
    if "@" in place:
        return f"{engine.upper()}+driver://{place.replace('127.0.0.1', 'localhost')}?connect_timeout=30"
    (tmp_path / "link").symlink_to(place[1:])
    return f"{engine}:///{tmp_path}/../{tmp_path.name}/link"


def test_a_table_of_a_database_file_named_by_its_path(penguins, tmp_path):
    path = shutil.copy(penguins.with_name("shop.sqlite"), tmp_path)
    model, into = generator.fit(path, source_table="products"), f"sqlite:///{path}"
    assert "product_id" in model.sample(5).column_names
    assert is_refused(path, into, "products", source_table="products")
    with pytest.raises(HundredfoldError, match="would destroy the real rows"):
        model.write(into, rows=5, table="products", if_exists="replace")


def test_however_the_table_is_read(url, tmp_path):
    put(url, REAL)
    out = respelt(url, tmp_path)
    assert is_refused(url, out, "t")
    assert is_refused("other.csv", out, "t", reference={"n": url})
    put(url, REAL, "other")
    sql(url, "CREATE VIEW inner_view AS SELECT n FROM t")
    sql(url, "CREATE VIEW outer_view AS SELECT n FROM inner_view")
    for reading in (
        {"source_table": "t"},
        {"source_table": "outer_view"},
        {"query": "SELECT count(*) AS n FROM t; "},
        {"query": "SELECT n FROM other WHERE n IN (SELECT n FROM outer_view) -- note"},
    ):
        assert is_refused(url, out, "t", **reading)
        assert not is_refused(url, out, "new", **reading)
    assert not is_refused(url, out, "t", query="WITH t AS (SELECT n FROM other) SELECT n FROM t")
    assert not is_refused(url, out, "t", source_table="t", if_exists="append")
    if url.startswith(("duckdb", "sqlite")):
        assert is_refused(url, out, "T", source_table="t")


def test_partitions_functions_and_materialized_views(postgres):
    sql(
        postgres,
        """CREATE TABLE t (n int) PARTITION BY LIST (n);
        CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE rest PARTITION OF t DEFAULT;
        CREATE MATERIALIZED VIEW kept AS SELECT * FROM t;
        CREATE FUNCTION f() RETURNS SETOF t LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT * FROM t; END';
        CREATE SCHEMA copy; CREATE TABLE copy.t (n int)""",
    )
    for source, target in (("t", "one"), ("one", "public.t"), ("kept", "rest"), ("f()", "t")):
        assert is_refused(postgres, postgres, target, query=f"SELECT * FROM {source}")
    assert not is_refused(postgres, postgres, "rest", source_table="one")
    assert not is_refused(postgres, postgres, "copy.t", source_table="t")
    put(elsewhere := new_database(), REAL)
    assert not is_refused(postgres, elsewhere, "t", source_table="t")


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_from_the_command_a_job_file_and_python(url, tmp_path, hundredfold):
    put(url, REAL)
    common = f"source: '{url}'\nrows: 5\n"
    (tmp_path / "direct.yaml").write_text(f"{common}out: '{url}'\ntable: t\nif_exists: replace")
    (tmp_path / "load.yaml").write_text(
        f"{common}out: out\nload: {{url: '{url}', table: t, if_exists: replace}}"
    )
    for words in (
        ["generate", url, "--rows", 5, "--out", url, "--table", "t", "--if-exists", "replace"],
        ["run", tmp_path / "direct.yaml"],
        ["run", tmp_path / "load.yaml"],
    ):
        assert "reads the table 't'" in hundredfold(*words, fails=True).stderr
    with pytest.raises(HundredfoldError, match="reads the table 't'"):
        generator.fit(url, source_table="t").write(url, rows=5, table="t", if_exists="replace")
    assert get(url).to_pydict() == REAL


@pytest.mark.parametrize("reading", [{"source_table": "v"}, {"query": "SELECT n AS other FROM v"}])
def test_a_model_file_and_a_folder_spare_the_table_that_they_came_from(url, tmp_path, reading):
    put(url, REAL)
    put(url, REAL, "other")
    sql(url, "CREATE VIEW v AS SELECT n FROM t")
    generator.fit(url, method="calibrated", **reading).save(file := tmp_path / "t.model")
    refitted, out = generator.fit(file, method="smote"), respelt(url, tmp_path)
    refitted.write(folder := str(tmp_path / "out"), rows=5)
    with pytest.raises(HundredfoldError, match="would destroy the real rows"):
        generator.load(file).write(out, rows=5, table="t", if_exists="replace")
    with pytest.raises(HundredfoldError, match="would destroy the real rows"):
        load_folder(folder, out, DatabaseOptions(table="t", if_exists="replace"), None)
    assert get(url).to_pydict() == REAL
    assert "5 rows" in load_folder(folder, out, DatabaseOptions(table="other", if_exists="replace"), None)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_model_file_and_a_folder_spare_the_database_that_they_came_from(engine, tmp_path):
    before = contents(source := filled(empty(engine, tmp_path)))
    generator.fit(source).save(file := tmp_path / "clubs.model")
    model, out = generator.load(file), respelt(source, tmp_path)
    model.write(folder := tmp_path / "out", scale=2)
    for if_exists in ("replace", "append"):
        with pytest.raises(HundredfoldError, match="is the source"):
            model.write(out, scale=2, if_exists=if_exists)
        with pytest.raises(HundredfoldError, match="is the source"):
            load_folder(str(folder), out, DatabaseOptions(if_exists=if_exists), None)
    with pytest.raises(HundredfoldError, match="would destroy the real rows"):
        load_folder(str(folder / "visits"), out, DatabaseOptions(table="visits", if_exists="replace"), None)
    assert contents(source) == before
    stored = ZipFile(file).read("hundredfold-model.json").decode()
    assert PASSWORD not in stored and str(tmp_path) not in stored
    model.write(filled(empty(engine, tmp_path)), scale=2, if_exists="replace")


def test_a_source_file_is_known_after_a_move_and_its_copy_is_not(tmp_path):
    filled(f"sqlite:///{tmp_path}/a.db")
    model = generator.fit(tmp_path / "a.db")
    shutil.copy2((tmp_path / "a.db").rename(tmp_path / "b.db"), tmp_path / "c.db")
    with pytest.raises(HundredfoldError, match="is the source"):
        model.write(f"sqlite:///{tmp_path}/b.db", scale=2, if_exists="replace")
    assert model.write(f"sqlite:///{tmp_path}/c.db", scale=2, if_exists="replace").rows == 1603
