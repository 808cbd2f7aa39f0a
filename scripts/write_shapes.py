"""Write seeded tables and databases of extreme shapes, and a table for each kind of column, to be timed.

python scripts/write_shapes.py shapes/
"""

import sqlite3
import sys
import uuid
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

RNG = np.random.default_rng(0)
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
WORDS = np.array(["".join(RNG.choice(SYLLABLES, RNG.integers(1, 5))) for _ in range(20_000)])


def words(count):
    """As often as a language uses them."""
    return WORDS[(len(WORDS) ** RNG.random(count)).astype(int) - 1]


def moments(rows):
    return pa.array(RNG.integers(1_600_000_000, 1_700_000_000, rows), pa.timestamp("s"))


KINDS = {
    "category": lambda rows: RNG.choice(WORDS[: RNG.integers(2, 60)], rows),
    "integer": lambda rows: RNG.lognormal(RNG.integers(1, 8), 1, rows).astype(int),
    "price": lambda rows: RNG.lognormal(3, 1, rows).round(2),
    "sparse": lambda rows: pa.array(RNG.gamma(2, 9, rows).round(1), mask=RNG.random(rows) < 0.4),
    "boolean": lambda rows: RNG.random(rows) < 0.3,
    "float": lambda rows: RNG.normal(size=rows),
    "date": lambda rows: moments(rows).cast(pa.date32()),
    "timestamp": moments,
    "zoned": lambda rows: moments(rows).cast(pa.timestamp("us", "Europe/Berlin")),
    "decimal": lambda rows: [Decimal(int(cents)) / 100 for cents in RNG.lognormal(8, 1, rows)],
    "datecode": lambda rows: [int(f"{day:%Y%m%d}") for day in moments(rows).to_pylist()],
    "scattered_id": lambda rows: RNG.choice(10**8, rows, replace=False),
    "coded_id": lambda rows: [f"INV-{number:07}" for number in RNG.permutation(rows)],
    "entity_id": lambda rows: [f"C{number * 37:07}" for number in RNG.integers(0, rows // 5 + 1, rows)],
    "uuid": lambda rows: [str(uuid.UUID(bytes=RNG.bytes(16), version=4)) for _ in range(rows)],
    "name": lambda rows: [" ".join(RNG.choice(WORDS, 2)).title() for _ in range(rows)],
    "email": lambda rows: [".".join(RNG.choice(WORDS, 2)) + "@firm.test" for _ in range(rows)],
    "phone": lambda rows: [
        f"+44 20 {RNG.integers(7000, 9000)} {RNG.integers(10**4):04}" for _ in range(rows)
    ],
    "prose": lambda rows: [" ".join(words(RNG.integers(5, 80))).capitalize() + "." for _ in range(rows)],
}
PLAIN = ["category", "integer", "price", "sparse", "boolean", "float", "date", "timestamp"]
SHAPES = {
    "tiny": (30, PLAIN),
    "wide": (2_000, PLAIN[:6] * 100),
    "long": (1_000_000, PLAIN),
    "text": (20_000, ["uuid", "name", "email", "phone", "prose", "category", "timestamp"]),
}
#: For each table of a database, its rows and the number of its parent.
DATABASES = {
    "many": [(300, None), *((20 + n * 37 % 980, n // 4) for n in range(1, 200))],
    "huge": [(5_000, None), (1_000_000, 0)],
    "deep": [(500, None), *((500 * (n + 2), n) for n in range(29))],
}


def table(rows, kinds):
    return pa.table({f"c{index}_{kind}": KINDS[kind](rows) for index, kind in enumerate(kinds)})


def write_database(path, tables):
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        for number, (rows, parent) in enumerate(tables):
            own = table(rows, ["category", "integer", "price", "timestamp"])
            names = ["id INTEGER PRIMARY KEY", *own.column_names]
            columns = [range(1, rows + 1), *(column.to_pylist() for column in own.columns)]
            columns[-1] = map(str, columns[-1])
            if parent is not None:
                names.append(f"parent_id INTEGER REFERENCES t{parent}")
                columns.append((1 + RNG.integers(tables[parent][0], size=rows)).tolist())
            database.execute(f"CREATE TABLE t{number} ({', '.join(names)})")
            marks = ", ".join("?" * len(names))
            database.executemany(f"INSERT INTO t{number} VALUES ({marks})", zip(*columns, strict=True))


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(exist_ok=True)
    for name, (rows, kinds) in SHAPES.items():
        csv.write_csv(table(rows, kinds), folder / f"{name}.csv")
    for kind in KINDS:
        pq.write_table(table(20_000, [kind] * 4), folder / f"{kind}.parquet")
    for name, tables in DATABASES.items():
        write_database(folder / f"{name}.sqlite", tables)
