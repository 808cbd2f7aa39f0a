"""Write the digests of rows that `tests/rows/test_edition.py` compares.

    python -m scripts.write_row_digests [--same-edition]

A job that resumes must make the rows that it began with. So if rows have changed, raise EDITION in
generator/model/table_model.py first. `--same-edition` is for an edition that no release has had yet.
"""

import argparse
import json
import sys
from hashlib import blake2b
from pathlib import Path

import generator
from generator.model.table_model import EDITION
from generator.rows.methods import METHODS

TESTS = Path(__file__).parents[1] / "tests"
DIGESTS, STORED = TESTS / "rows" / "digests.json", TESTS / "released" / "stored"
SPAN = {"ordered": "2020-01-01..2021-12-31"}
#: Each job's source, its options for fitting, and those for rows.
JOBS = {
    **{method: ("orders.parquet", {"method": method, "target": "returned"}, {}) for method in METHODS},
    "default": ("orders.parquet", {}, {}),
    "tiny": ("penguins.parquet", {"one_per": "island"}, {}),
    "classes": ("penguins.parquet", {"target": "species"}, {"classes": "balanced", "keep_source": True}),
    "span": ("orders.parquet", {}, {"span": SPAN, "distinct": {"customer_id": 200}}),
    "sorted": ("orders.parquet", {}, {"span": SPAN, "order_by": "ordered"}),
    "reference": ("orders.parquet", {}, {"reference": {"customer_id": "1..500"}, "start_row": "1B"}),
    "format 1": ("orders.model", {}, {}),
    "database": (Path(generator.__file__).parent / "examples" / "shop.sqlite", {}, {"scale": 2.5}),
}


def digest(job):
    source, fit, rows = JOBS[job]
    model = generator.fit(STORED / source, **fit)
    if "scale" in rows:
        made = {name: table.to_pydict() for name, table in model.sample(seed=7, **rows).items()}
    else:
        made = model.sample(2000, seed=7, **rows).to_pydict()
    return blake2b(json.dumps(made, default=str).encode(), digest_size=8).hexdigest()


def write(path, digests, same_edition):
    before = json.loads(path.read_text())
    changed = [job for job, old in before["digests"].items() if digests.get(job, old) != old]
    if changed and before["edition"] >= EDITION and not same_edition:
        sys.exit(f"Rows have changed ({', '.join(changed)}). Raise EDITION, or give --same-edition.")
    path.write_text(json.dumps({"edition": EDITION, "digests": digests}, indent=2) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--same-edition", action="store_true")
    same_edition = parser.parse_args().same_edition
    write(DIGESTS, {job: digest(job) for job in JOBS}, same_edition)
