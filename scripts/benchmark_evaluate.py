"""Grow a database to each scale, time `evaluate` on it as a whole process, and print Markdown.

    python scripts/benchmark_evaluate.py sakila.sqlite 1000 22000 [--scratch /var/tmp]

Sakila at 22,000 times has a billion rows, and takes about 20 GB under the scratch folder.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmark import print_table, run


def measured(source, scale, scratch):
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        run(["hundredfold", "generate", source, "--scale", scale, "--out", f"{folder}/out"], 3600)
        printed, seconds, megabytes = run(
            ["hundredfold", "evaluate", source, f"{folder}/out", "--json"], 3600
        )
    report = json.loads(printed)
    rows, read = (sum(table[name] for table in report["tables"]) for name in ("rows", "rows_read"))
    shares = [constraint["share"] for constraint in report["constraints"]]
    checked = f"{shares.count(1)} / {sum(0 < share < 1 for share in shares)} / {shares.count(0)}"
    return [f"{rows:,}", f"{read:,}", checked, str(report["findings"]), f"{seconds:.1f}", f"{megabytes:,.0f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("scales", nargs="+")
    parser.add_argument("--scratch", type=Path)
    args = parser.parse_args()
    heads = ["Rows", "Rows read", "Constraints on all rows / a sample / none", "Findings", "Seconds", "MB"]
    print_table(heads, [measured(args.source, scale, args.scratch) for scale in args.scales])
