"""Score the default method on some tables, as Markdown.

python scripts/score_tables.py bank.csv taxis.csv
"""

import sys
from pathlib import Path

from benchmark import print_table

import generator

HEADINGS = {
    "shape": "Shape %",
    "pair": "Pair %",
    "detection": "Detection AUC",
    "selectivity": "Selectivity",
    "copies": "Copies %",
    "novelty": "Novelty",
}


def scores(path):
    report = generator.evaluate(path, generator.fit(path).sample(300_000))
    return [Path(path).stem, *(f"{report[name]:.2f}" for name in HEADINGS), int(report["findings"])]


if __name__ == "__main__":
    print_table(["Table", *HEADINGS.values(), "Findings"], [scores(path) for path in sys.argv[1:]])
