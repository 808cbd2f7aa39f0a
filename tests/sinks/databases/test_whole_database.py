"""A whole database into each engine: from its own engine, from the others, from files and from a folder."""

import json
from itertools import product
from uuid import uuid4

import pyarrow as pa
import pytest

import generator
from generator.errors import HundredfoldError
from generator.fitting.opening import open_model
from generator.job.generate import generate
from generator.job.load import load_folder
from generator.options.database import DatabaseOptions
from generator.schema.catalogues import read_catalogue
from generator.sinks.databases.whole.duckdb_file import drafted
from generator.source.connections import Database
from tests.postgres import PASSWORD
from tests.sinks.databases.clubs import ENGINES, ask, contents, counts, empty, filled, migrated, run_script


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The clubs in each engine, and their model."""
    folder, made = tmp_path_factory.mktemp("sources"), {}

    def source(engine):
        if engine not in made:
            made[engine] = (url := filled(empty(engine, folder))), generator.fit(url)
        return made[engine]

    return source


def declared(url):
    with (database := Database.at(url)).connect(read_only=True) as connection:
        schema = read_catalogue(connection, database.engine).schema
    return {table.name: set(table.keys) for table in schema.tables}, set(schema.links)


@pytest.mark.parametrize(("origin", "engine"), list(product(ENGINES, ENGINES)))
def test_every_pair_of_engines_keeps_keys_checks_defaults_and_views(sources, origin, engine, tmp_path):
    (source, model), target = sources(origin), empty(engine, tmp_path)
    assert model.write(target, scale=3).rows == sum(counts(target).values())
    assert counts(target) == {"kinds": 3, "members": 600, "visits": 1800}
    assert declared(target) == declared(source)
    assert ask(target, "SELECT count(*) FROM visits v JOIN members m ON m.id = member_id") == [(1800,)]
    assert ask(target, "SELECT count(*) FROM long_visits")[0][0] > 0
    assert ask(target, "SELECT max(length(note)) FROM visits")[0][0] <= 30
    ask(target, "INSERT INTO members (kind_id, email) VALUES (1, 'new@example.org')")
    assert ask(target, "SELECT fee FROM members WHERE id > 600") == [(5,)]
    with pytest.raises(HundredfoldError, match=r"(?i)check|constraint"):
        ask(target, "UPDATE visits SET left_at = 0")


@pytest.mark.parametrize("engine", ENGINES)
def test_an_existing_schema_is_filled_then_refused_replaced_and_appended_to(sources, engine, tmp_path):
    _, model = sources("sqlite")
    target = migrated(empty(engine, tmp_path))
    keys = declared(target)
    model.write(target, scale=2)
    first = contents(target)
    with pytest.raises(HundredfoldError, match=r"has rows in .*members.* --if-exists replace"):
        model.write(target, scale=3)
    assert contents(target) == first
    model.write(target, scale=3, if_exists="replace")
    assert counts(target) == {"kinds": 3, "members": 600, "visits": 1800}
    model.write(target, scale=2, seed=7, if_exists="append")
    assert counts(target) == {"kinds": 3, "members": 1000, "visits": 3000}
    assert ask(target, "SELECT count(DISTINCT member_id) FROM visits") == [(1000,)]
    ask(target, "INSERT INTO members (kind_id, email) VALUES (1, 'new@example.org')")
    assert declared(target) == keys


@pytest.mark.parametrize("engine", ENGINES)
def test_a_failure_in_the_last_table_leaves_all_as_they_were(sources, engine, tmp_path):
    (_, model), target = sources("sqlite"), filled(empty(engine, tmp_path))
    ask(target, "DELETE FROM visits WHERE id > 1")
    ask(target, "CREATE UNIQUE INDEX one_each ON visits (member_id)")
    before = contents(target)
    with pytest.raises(HundredfoldError, match=r"(?i)duplicate|unique"):
        model.write(target, scale=2, if_exists="replace")
    assert contents(target) == before
    assert declared(target)[0].keys() == before.keys()


@pytest.mark.parametrize("engine", ["postgres", "mysql", "duckdb"])
def test_a_narrow_key_is_widened_in_our_schema_and_refused_in_theirs(sources, engine, tmp_path, caplog):
    (_, model), ours = sources(engine), empty(engine, tmp_path)
    model.write(ours, scale=60)
    assert "visits.id is widened from" in caplog.text
    assert ask(ours, "SELECT max(id) FROM visits") == [(36_000,)]
    theirs = migrated(empty(engine, tmp_path))
    with pytest.raises(HundredfoldError, match=r"(?i)visits.id is smallint.*--scale 54, the largest"):
        model.write(theirs, scale=60)
    assert not any(counts(theirs).values())
    model.write(theirs, scale=54)


def test_a_dry_run_makes_the_checks_and_writes_nothing(sources, hundredfold, tmp_path):
    (source, _), target = sources("sqlite"), migrated(empty("postgres", tmp_path))
    words = "generate", source, "--dry-run", "--out"
    assert "--scale 54" in hundredfold(*words, target, "--scale", 99, fails=True).stderr
    assert "Table visits: 1,200" in hundredfold(*words, f"sqlite:///{tmp_path}/new", "--scale", 2).stdout
    assert not any(counts(target).values()) and not (tmp_path / "new").exists()


@pytest.mark.parametrize("engine", ENGINES)
def test_the_source_is_refused_as_the_target(sources, engine):
    source, model = sources(engine)
    respelt = source.replace("127.0.0.1", "localhost").replace(":////", ":////./")
    before = contents(source)
    with pytest.raises(HundredfoldError, match="is the source"):
        model.write(respelt, scale=2, if_exists="replace")
    assert contents(source) == before


@pytest.mark.parametrize("engine", ["postgres", "mysql", "sqlite"])
def test_triggers_are_there_afterwards_but_never_fire(engine, tmp_path):
    source = filled(empty(engine, tmp_path))
    body = "UPDATE kinds SET name = 'fired' WHERE id = 1;"
    if engine == "postgres":
        ask(
            source,
            f"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body} RETURN NEW; END$$",
        )
    action = "EXECUTE FUNCTION f()" if engine == "postgres" else f"BEGIN {body} END"
    ask(source, f"CREATE TRIGGER t AFTER INSERT ON visits FOR EACH ROW {action}")
    model, target, fired = (
        generator.fit(source),
        empty(engine, tmp_path),
        "SELECT id FROM kinds WHERE name = 'fired'",
    )
    for if_exists in ("fail", "replace"):
        model.write(target, scale=2, if_exists=if_exists)
        assert not ask(target, fired)
        ask(target, "INSERT INTO visits VALUES (30000, 1, 1, 2, 'x')")
        assert ask(target, fired)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_folder_and_a_model_file_load_as_the_source_does(sources, engine, tmp_path):
    _, model = sources(engine)
    direct, by_folder = empty(engine, tmp_path), empty(engine, tmp_path)
    model.write(direct, scale=2)
    model.save(tmp_path / "clubs.model")
    generator.load(tmp_path / "clubs.model").write(out := tmp_path / "out", scale=2)
    assert "1,603 rows into 3 tables" in load_folder(str(out), by_folder, DatabaseOptions(), None)
    assert contents(by_folder) == contents(direct) and declared(by_folder) == declared(direct)
    (out / "_schema.json").write_text(json.dumps({}))
    with pytest.raises(HundredfoldError, match=r"_schema.json .* damaged"):
        load_folder(str(out), by_folder, DatabaseOptions(), None)


def test_tables_without_a_database_get_the_keys_that_were_found(url):
    tables = {
        "shops": pa.table(
            {"shop_id": [f"S{n:03}" for n in range(80)], "area": [n % 7 * 1.5 for n in range(80)]}
        ),
        "sales": pa.table({"sale_id": range(400), "shop_id": [f"S{n % 80:03}" for n in range(400)]}),
    }
    generator.fit(tables).write(url, scale=2)
    keys, links = declared(url)
    assert keys == {"shops": {("shop_id",)}, "sales": {("sale_id",)}}
    assert list(map(str, links)) == ["sales.shop_id=shops.shop_id"]


def test_part_of_a_schema_and_options_for_one_table_are_refused(sources, tmp_path):
    (_, model), target = sources("sqlite"), migrated(empty("sqlite", tmp_path))
    with pytest.raises(HundredfoldError, match="--table applies to one table"):
        model.write(target, scale=2, table="members")
    ask(target, "DROP TABLE visits")
    with pytest.raises(HundredfoldError, match="lacks visits"):
        model.write(target, scale=2)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_printed_script_loads_a_folder_with_its_keys(sources, engine, hundredfold, tmp_path):
    (source, model), target = sources("postgres"), empty(engine, tmp_path)
    model.write(out := tmp_path / "out", scale=2, format="csv")
    script = hundredfold("ddl", out, "--dialect", engine, "--if-exists", "replace").stdout
    for _ in range(2):
        run_script(target, script)
    assert counts(target) == {"kinds": 3, "members": 400, "visits": 1200}
    keys, links = declared(source)
    assert declared(target) == (keys, {k for k in links if engine != "duckdb" or k.child != k.parent})
    assert "CREATE INDEX" in script and "by_member" in script
    ask(target, "INSERT INTO members (kind_id, email) VALUES (1, 'new')")
    assert ask(target, "SELECT id, fee FROM members WHERE email = 'new'") == [(401, 5)]


def test_duckdb_loses_only_one_link_of_a_cycle(tmp_path, caplog):
    ask(
        source := empty("sqlite", tmp_path),
        "CREATE TABLE desks (id INTEGER PRIMARY KEY, staff_id int REFERENCES staff)",
        "CREATE TABLE staff (id INTEGER PRIMARY KEY, store_id int REFERENCES stores)",
        "CREATE TABLE stores (id INTEGER PRIMARY KEY, staff_id int REFERENCES staff)",
        *(f"INSERT INTO {table} VALUES (1, 1), (2, 2)" for table in ("desks", "staff", "stores")),
    )
    generator.fit(source).write(target := empty("duckdb", tmp_path), scale=2)
    (lost,) = declared(source)[1] - declared(target)[1]
    assert lost.child != "desks" and f"Not carried over: the foreign key {lost}." in caplog.text


def test_what_another_engine_cannot_take_is_named(tmp_path, caplog):
    ask(
        source := filled(empty("sqlite", tmp_path)),
        "CREATE INDEX early ON visits (came_at) WHERE came_at < 9",
        "CREATE UNIQUE INDEX named ON kinds (name)",
        "CREATE TABLE notes (visit_id int REFERENCES visits ON DELETE CASCADE, at text DEFAULT (date()))",
    )
    generator.fit(source).write(empty("duckdb", tmp_path), scale=2)
    assert (
        "Not carried over: the default of notes.at, the index early, ON DELETE CASCADE in notes."
        in caplog.text
    )


@pytest.mark.parametrize("is_migrated", [False, True])
@pytest.mark.parametrize("engine", ["postgres", "mysql"])
def test_a_dry_run_finds_that_the_user_may_only_read(sources, engine, is_migrated, hundredfold, tmp_path):
    (_, model), target = sources("sqlite"), (migrated if is_migrated else str)(empty(engine, tmp_path))
    model.save(file := tmp_path / "clubs.model")
    reader, words = f"r{uuid4().hex[:12]}", ("generate", file, "--scale", 2, "--dry-run", "--out")
    if engine == "postgres":
        ask(target, f"CREATE USER {reader} PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
    else:
        ask(target, f"CREATE USER {reader} IDENTIFIED BY '{PASSWORD}'", f"GRANT SELECT ON * TO {reader}")
    before = declared(target)
    assert "denied" in hundredfold(*words, target.replace("tester", reader), fails=True).stderr
    assert "Table visits: 1,200" in hundredfold(*words, target).stdout
    assert declared(target) == before


def test_a_draft_is_spared_while_it_is_written_and_cleared_after_a_kill(sources, hundredfold, tmp_path):
    (source, model), target = sources("sqlite"), f"duckdb:///{tmp_path}/big"
    with drafted(Database.at(target)) as draft, draft.connect():
        assert (
            "Another load"
            in hundredfold("generate", source, "--scale", 2, "--out", target, fails=True).stderr
        )
    (tmp_path / "big").unlink()
    draft.file.parent.mkdir()
    draft.file.write_bytes(b"cut short")
    model.write(target, scale=2)
    assert counts(target)["visits"] == 1200 and not draft.file.parent.exists()


def test_a_new_duckdb_file_has_its_rows_in_order_though_they_come_side_by_side(
    sources, tmp_path, monkeypatch
):
    monkeypatch.setattr("generator.sinks.databases.whole.duckdb_file._PART_ROWS", 70)
    model = sources("sqlite")[1]
    model.write(target := empty("duckdb", tmp_path), scale=3, threads=3)
    stored = ask(target, "SELECT id FROM visits ORDER BY rowid")
    assert [number for (number,) in stored] == model.sample(scale=3)["visits"]["id"].to_pylist()


def test_a_new_duckdb_file_appears_only_when_it_is_whole(sources, tmp_path):
    def interrupt(rows, total):
        assert not (tmp_path / "big").exists()
        raise KeyboardInterrupt

    given = {"out": f"duckdb:///{tmp_path}/big", "scale": 2}
    with pytest.raises(KeyboardInterrupt):
        generate(model := open_model(sources("sqlite")[0], {}), given, interrupt)
    assert not list(tmp_path.iterdir())
    generate(model, given)
    assert [path.name for path in tmp_path.iterdir()] == ["big"]
    assert ask(given["out"], "SELECT index_name FROM duckdb_indexes()") == [("by_member",)]
