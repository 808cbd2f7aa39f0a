import bz2
import io
import lzma
import os
import shutil
import subprocess
import sys
import zipfile
from datetime import date, datetime, time

import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import csv, parquet

from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.source import read
from generator.source.connections import Database
from generator.source.locations import locate, shown


def write(table, path):
    if path.suffix == ".parquet":
        parquet.write_table(table, path)
    elif path.suffix in (".arrow", ".arrows"):
        with (pa.ipc.new_file if path.suffix == ".arrow" else pa.ipc.new_stream)(path, table.schema) as file:
            file.write(table)
    else:
        with pa.output_stream(path) as stream:
            csv.write_csv(table, stream)


@pytest.mark.parametrize("ending", ["parquet", "csv", "csv.gz", "csv.zst", "csv.bz2", "arrow", "arrows"])
def test_a_folder_of_shards(tmp_path, penguins, ending):
    table = read(penguins)
    for part, start in enumerate(range(0, len(table), 30)):
        write(table.slice(start, 30), tmp_path / f"part-{part}.{ending}")
    for other in ("_manifest.json", "_SUCCESS", f".part-12.{ending}", "README.md"):
        (tmp_path / other).write_text("{")
    for source in (tmp_path, tmp_path / f"*.{ending}", tmp_path / "**" / "part-*", tmp_path.as_uri()):
        assert read(source).equals(table)


def test_files_are_typed_together_and_matched_by_name(tmp_path):
    (tmp_path / "a.csv").write_text("zip,n\n73301,1\n")
    (tmp_path / "b.csv").write_text("n;zip\n2.5;00417\n")
    assert read(tmp_path).to_pydict() == {"zip": ["73301", "00417"], "n": [1, 2.5]}
    (tmp_path / "c.csv").write_text("zip,m\n1,1\n")
    with pytest.raises(HundredfoldError, match=r"a\.csv and .*c\.csv have different columns"):
        read(tmp_path)


def test_files_of_clashing_types(tmp_path):
    write(pa.table({"x": [1]}), tmp_path / "a.parquet")
    write(pa.table({"x": ["one"]}), tmp_path / "b.parquet")
    with pytest.raises(HundredfoldError, match="same types"):
        read(tmp_path)


def test_partition_folders_give_their_column(tmp_path):
    table = pa.table({"n": [1, 2, 3], "year": [2023, 2024, None]})
    parquet.write_to_dataset(table, tmp_path, partition_cols=["year"])
    assert read(tmp_path).equals(table)


def test_an_unfinished_output_is_told(tmp_path, caplog):
    write(pa.table({"x": [1]}), tmp_path / "part-00000.parquet")
    (tmp_path / "_manifest.json").write_text("{}")
    assert len(read(tmp_path)) == 1
    assert "_SUCCESS" in caplog.text


def test_a_name_with_brackets_is_no_glob(saved):
    assert len(saved("a\n1\n", "sales [1] #2.CSV")) == 1


@pytest.mark.parametrize(
    ("name", "message"), [("gone.csv", "no file or folder"), ("*.csv", "no files"), (".", "no files")]
)
def test_nothing_there(tmp_path, name, message):
    with pytest.raises(HundredfoldError, match=message):
        read(tmp_path / name)


def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(HundredfoldError, match="pipe or a device"):
        read(tmp_path / "pipe")


@pytest.mark.parametrize("ending", ["parquet", "arrow", "arrows", "csv.zst"])
def test_a_cut_file_is_refused(tmp_path, penguins, ending):
    path = tmp_path / f"cut.{ending}"
    write(read(penguins), path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(HundredfoldError, match=f"Can't read .*cut.{ending}"):
        read(path)


def test_json_lines_and_arrays(saved):
    records = [
        '{"id": 12345678901234567890123, "x": 1.234, "ok": true, "day": "2024-01-31", "tags": [1, 2]}',
        '{"x": "n/a", "id": 2, "ok": null, "tags": [], "more": {"a": "é"}}',
    ]
    for text in ("\n\n".join(records), "[\n" + ",\n".join(records) + "]"):
        assert saved(text, "rows.txt").to_pydict() == {
            "id": [12345678901234567890123, 2],
            "x": [1.234, None],
            "ok": [True, None],
            "day": [date(2024, 1, 31), None],
            "tags": [[1, 2], []],
            "more": [None, {"a": "é"}],
        }


@pytest.mark.parametrize(
    ("text", "message"), [('{"a": 1}\n{"a": ', "line 2"), ("[1, 2]", "JSON object"), ("{}", "no rows")]
)
def test_bad_json(saved, text, message):
    with pytest.raises(HundredfoldError, match=message):
        saved(text, "rows.jsonl")


@pytest.fixture
def workbook():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        book.add_worksheet("Notes").write_column("A1", ["note", "draft"])
        sheet = book.add_worksheet("Sales")
        sheet.write("B1", "Sales report")
        sheet.write_row("B3", ["zip", "n", "x", "day", "at", "clock", "ok"])
        sheet.write_row(
            "B4", ["00417", 1, 1.234, date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), time(5), True]
        )
        sheet.write_row("B5", ["73301", 2, 2.345, None, datetime(2024, 1, 3), time(6, 30), False])
    return data.getvalue()


def test_a_workbook(saved, workbook, caplog):
    assert saved(workbook, "book.xlsx").to_pydict() == {
        "zip": ["00417", "73301"],
        "n": [1, 2],
        "x": [1.234, 2.345],
        "day": [date(2024, 1, 2), None],
        "at": [datetime(2024, 1, 2, 3, 4), datetime(2024, 1, 3)],
        "clock": [time(5), time(6, 30)],
        "ok": [True, False],
    }
    assert "--sheet" in caplog.text and "--decimal" not in caplog.text
    assert saved(workbook, "book.xlsx", sheet="Notes").to_pydict() == {"note": ["draft"]}
    with pytest.raises(HundredfoldError, match="Did you mean 'Sales'"):
        saved(workbook, "book.xlsx", sheet="Sale")


def zipped(data, names=("data/a.csv", "__MACOSX/data/._a.csv")):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name in names:
            file.writestr(name, data)
    return archive.getvalue()


@pytest.mark.parametrize(
    "pack", [lzma.compress, zipped, lambda data: bz2.compress(data, 1)], ids=["xz", "zip", "bz2"]
)
def test_packed_text_is_read_unless_it_is_damaged(saved, penguins, pack):
    data = pack(penguins.read_bytes())
    assert saved(data, "packed").equals(read(penguins))
    for damaged in (data[:-200], data[:500] + bytes(50) + data[550:]):
        with pytest.raises(HundredfoldError, match=r"Can't read .*packed"):
            saved(damaged, "packed")


def test_what_is_no_workbook(saved, workbook):
    with pytest.raises(HundredfoldError, match="Check that it is complete"):
        saved(workbook[:-100], "book.xlsx")
    for names in (["a.csv", "b.csv"], ["a.parquet"]):
        with pytest.raises(HundredfoldError, match="unpack it"):
            saved(zipped("a\n1\n", names), "tables.zip")


def test_a_plain_csv_imports_nothing_slow(penguins):
    code = "import sys, generator.source as s; s.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, penguins], text=True).split()
    assert "pyarrow" in loaded and not {"pandas", "python_calamine", "numba"} & set(loaded)


LOOPBACK = "region=us-east-1&endpoint_override=127.0.0.1:9&scheme=http"


def test_keys_in_a_url_may_hold_slashes():
    url = f"s3://key:12/s3cret+x@bucket/my data/a.csv?{LOOPBACK}"
    filesystem, path = locate(url)
    assert (filesystem.type_name, path) == ("s3", "bucket/my data/a.csv")
    assert shown(url) == "s3://bucket/my data/a.csv"


@pytest.mark.parametrize(
    "url",
    [
        "ftp://me:s3cret@127.0.0.1/a.csv",
        f"s3://key:s3cret@bucket/a?{LOOPBACK}&colour=red",
        "file://me:s3cret@/a",
    ],
)
def test_errors_hide_passwords(url):
    with pytest.raises(HundredfoldError) as error:
        locate(url)
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_database_file_asks_for_a_table(tmp_path, engine):
    with Database.at(f"{engine}:///{tmp_path}/shop").connect() as connection:
        connection.execute("CREATE TABLE t (n int)")
    with pytest.raises(HundredfoldError, match=r"is a database.*--source-table"):
        read(tmp_path / "shop")


def test_a_tar_archive_is_named_as_one(tmp_path, penguins):
    with pytest.raises(HundredfoldError, match="is a tar archive"):
        read(shutil.make_archive(tmp_path / "tables", "gztar", penguins.parent))


def test_missing_says_that_it_leaves_typed_sources_alone(caplog):
    assert read(pa.table({"x": [-1, 2]}), ReadOptions(missing="-1"))["x"].null_count == 0
    assert "--missing changes nothing" in caplog.text
