"""Time the main commands on one table as whole processes, and print seconds and peak memory as Markdown.

    python scripts/benchmark_whole.py adult.csv flights.csv.gz [--rows 1B] [--scratch DIR]

Further tables are only profiled. The large output goes to the scratch folder, which needs room for it.
"""

import argparse
import tempfile
from pathlib import Path

from benchmark import print_table, run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--rows", default="1B")
    parser.add_argument("--scratch")
    args = parser.parse_args()
    table, lines = args.tables[0], []

    with tempfile.TemporaryDirectory(dir=args.scratch) as scratch:

        def measure(label, *words, warm=True):
            """A cache of its own makes the first run compile. With `warm`, an untimed run comes first."""
            for _ in range(1 + warm):
                _, seconds, peak = run(["hundredfold", *words], 3600, NUMBA_CACHE_DIR=f"{scratch}/kernels")
            lines.append([label, f"{seconds:.1f}", f"{peak:,.0f}"])

        def generate(rows, folder):
            return "generate", table, "--rows", rows, "--out", f"{scratch}/{folder}"

        measure("`--help`", "--help")
        small = f"`generate {table.name} --rows 1M`"
        measure(f"{small} on the very first run, which compiles", *generate("1M", "first"), warm=False)
        measure("The same, later", *generate("1M", "later"), warm=False)
        measure(f"`generate {table.name} --rows {args.rows}`", *generate(args.rows, "large"), warm=False)
        measure("`evaluate` on that output", "evaluate", table, f"{scratch}/large")
        measure(f"`fit {table.name}`", "fit", table, "--out", f"{scratch}/model")
        for other in args.tables:
            measure(f"`profile {other.name}`", "profile", other)
    print_table(["Command", "Seconds", "Peak MB"], lines)
