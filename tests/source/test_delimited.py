import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.source import read
from generator.source.formats import delimited

CLEAN = 'name,city,price\n"Lee, Al",Oslo,1.5\nBo,Rome,20\nCy,"New\nYork",3\nDi,Oslo,4\n'
ROWS = {
    "name": ["Lee, Al", "Bo", "Cy", "Di"],
    "city": ["Oslo", "Rome", "New\nYork", "Oslo"],
    "price": [1.5, 20, 3, 4],
}
HEADER, BODY = CLEAN.split("\n", 1)


def rewritten(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([list(ROWS), *zip(*ROWS.values(), strict=True)])
    return text.getvalue()


SAME = {
    "semicolons": rewritten(delimiter=";").replace("1.5", "1,5"),
    "tabs": rewritten(delimiter="\t"),
    "pipes": rewritten(delimiter="|"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "padded quotes": rewritten(quoting=csv.QUOTE_ALL).replace('","', '" ,  "'),
    "old mac": rewritten(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "last delimiter": rewritten(lineterminator=",\n"),
    "last delimiter in the header": f"{HEADER},\n{BODY}",
    "last delimiter in the rows": rewritten(lineterminator=",\n").replace("price,", "price"),
    "byte-order mark": "\ufeff" + rewritten(quoting=csv.QUOTE_ALL),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("Bo,", "\n  \n,,\nBo,") + " , ,\n\n",
    "sep line": "sep=;\n" + rewritten(delimiter=";"),
    "joined files": CLEAN.replace("Bo,", f"\ufeff{HEADER}\nBo,"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}
TOLD = {
    "title": f"Sales,,\n,,\n{CLEAN}",
    "bare title": f"Sales for May, 2024\n\n{CLEAN}",
    "long preamble": "# made by a logger\n" * 4 + CLEAN,
    "groups": f"Who,,What\n{CLEAN}",
    "units": f"{HEADER}\n,,EUR\n{BODY}",
    "totals": f"{CLEAN}Total,,28.5\n",
    "fence": f"```csv\n{CLEAN}```\n",
    "row labels": ',name,city,price\n0,"Lee, Al",Oslo,1.5\n1,Bo,Rome,20\n2,Cy,"New\nYork",3\n3,Di,Oslo,4\n',
}


@pytest.mark.parametrize("way", [*SAME, *TOLD])
def test_ways_of_saving(saved, caplog, way):
    assert saved((SAME | TOLD)[way]).to_pydict() == ROWS
    assert ("left out" in caplog.text.lower()) == (way in TOLD)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ("| a | b |\n|---|:--|\n| 1 | x |\n", {"a": [1], "b": ["x"]}),
        (" a | b\n---+---\n 1 | x\n 2 | y\n(2 rows)\n", {"a": [1, 2], "b": ["x", "y"]}),
        ("id,tags\n1,a|b|c\n2,d|e|f\n", {"id": [1, 2], "tags": ["a|b|c", "d|e|f"]}),
        ("id,tags\n\n1,a|b|c\n\n2,d|e|f\n", {"id": [1, 2], "tags": ["a|b|c", "d|e|f"]}),
        ("1,5;2,5\n3,5;4,5\n", {"column_1": [1.5, 3.5], "column_2": [2.5, 4.5]}),
        ("May, 2024\n\nid;net, EUR\nx;2,5\ny;3,5\n", {"id": ["x", "y"], "net, EUR": [2.5, 3.5]}),
        ("id, tags\n1, a;b\n2, c;d\n", {"id": [1, 2], "tags": ["a;b", "c;d"]}),
        ("price\n1,5\n2,25\n3,5\n", {"price": [1.5, 2.25, 3.5]}),
        ("name\nAl\nLee, Bo\nCy\n\n", {"name": ["Al", "Lee, Bo", "Cy"]}),
        ("name\nLee, Bo\n", {"name": ["Lee, Bo"]}),
        ('x\n1\n\n2\n""\n\n', {"x": [1, None, 2, None, None]}),
        ("a, a ,,b\n1,2,3,\n", {"a": [1], "a_2": [2], "column_3": [3], "b": [None]}),
        ("land,2019,2020\nFR,5,2019\nDE,7,8\n", {"land": ["FR", "DE"], "2019": [5, 7], "2020": [2019, 8]}),
        ("0,1,2\n5,3,9\n", {"0": [5], "1": [3], "2": [9]}),
        ("land,1/22/20\nFR,5\n", {"land": ["FR"], "1/22/20": [5]}),
        ("5.1,a\n4.9,b\n", {"column_1": [5.1, 4.9], "column_2": ["a", "b"]}),
        ('a,b\n5" disk,"say ""hi"""\n', {"a": ['5" disk'], "b": ['say "hi"']}),
        ('a,b\n"say \\"hi\\", Al",1\n', {"a": ['say "hi", Al'], "b": [1]}),
        ('a,b\n"C:\\dir\\","x"\n', {"a": ["C:\\dir\\"], "b": ["x"]}),
        ('a,b\n"x, ""y"" , z",1\n', {"a": ['x, "y" , z'], "b": [1]}),
        ("a,b\nTotal,1\nx,2\nTotal,3\n", {"a": ["Total", "x", "Total"], "b": [1, 2, 3]}),
        ("a,b,c\nx,NA,NA\ny,1,2\nz,3,4\n", {"a": ["x", "y", "z"], "b": [None, 1, 3], "c": [None, 2, 4]}),
    ],
)
def test_shapes(saved, text, columns):
    assert saved(text).to_pydict() == columns


def test_options_overrule_the_guesses(saved):
    assert saved("7,3\n4,5\n", header_row=1).to_pydict() == {"7": [4], "3": [5]}
    assert saved("a,b\nc,d\n", header_row=0).to_pydict() == {"column_1": ["a", "c"], "column_2": ["b", "d"]}
    assert saved("a,b\nc,d\ne,f\n", header_row=2).to_pydict() == {"c": ["e"], "d": ["f"]}
    assert saved("a b\n1 2\n", delimiter="space").to_pydict() == {"a": [1], "b": [2]}
    assert saved('a\tb\n"x\t2\n', no_quotes=True).to_pydict() == {"a": ['"x'], "b": [2]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_option(saved, encoding):
    text = "a,b\n" + "x,1\n" * 5000 + "é,2\n"
    with pytest.raises(HundredfoldError, match="--encoding"):
        saved(text.encode(encoding))
    assert saved(text.encode(encoding), encoding=encoding)["a"][-1].as_py() == "é"


@pytest.mark.parametrize("given", [{"encoding": "klingon"}, {"encoding": "hex"}, {"delimiter": "||"}])
def test_bad_options(given):
    with pytest.raises(HundredfoldError, match=next(iter(given))):
        ReadOptions.parse(given)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (",,\n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3\n4,5\n", "line 3: expected 2 cells and found 1"),
        ("a,b\n1,2\n3,4,5,6,7\n8,9\n", "line 3: expected 2 cells and found 5"),
        ("a,b,c\n1,2,3\n4,5", "line 3: expected 3"),
        ('a,b\n1,"x\n2,y\n', "line 2: a quote"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', "line 2: a quote"),
        ('"a,b\n1,2\n', "line 1: a quote"),
        (gzip.compress(CLEAN.encode() * 99, mtime=0)[:-12], "Can't read.*complete"),
        ("c," * 2000 + "c\n", "2,001 columns"),
        ("a,b\n1," + "x" * (2**20 + 1), "'b' has a cell larger"),
        ("x" * (18 << 20), "longer than the limit"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_damage_is_refused(saved, content, message):
    with pytest.raises(HundredfoldError, match=message):
        saved(content)


def test_lines_are_counted_across_blocks(saved, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 256)
    with pytest.raises(HundredfoldError, match="line 1002:"):
        saved("a,b\n" + '1,"x\ny"\n' * 500 + "2\n")


cell = st.text(' ,;"\n\ré\\a', max_size=12).map("x{}y".format)


@given(rows=st.lists(st.tuples(cell, cell), min_size=30), quoting=st.sampled_from([0, 1]))
def test_any_cells_survive_any_block_boundary(tmp_path_factory, rows, quoting):
    path = tmp_path_factory.mktemp("cells") / "table.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=quoting).writerows([("a", "b"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", 64)
        table = read(path, ReadOptions(delimiter=","))
    assert list(zip(*table.to_pydict().values(), strict=True)) == rows
