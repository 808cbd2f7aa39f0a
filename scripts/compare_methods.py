"""Score every method on some tables, and measure what resampling does for a classifier.

    python scripts/compare_methods.py adult.csv:Salary magic.csv:class bank.csv:y

Each table is named with its column of two classes. Methods are scored on the first, and samplers timed on
the first two. Needs the `dev` extra. Prints Markdown.
"""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, SMOTENC
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold

import generator
from generator.rows.methods import METHODS
from generator.source import read

RATE_ROWS = 40_000_000
GROWN_ROWS = 1_000_000


def print_table(title, rows):
    print(f"\n### {title}\n")
    for line in (rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("|", " | ".join(line), "|", flush=True)


def seconds(work, repeats=1):
    """The best of some runs."""
    best = np.inf
    for _ in range(repeats):
        began = perf_counter()
        work()
        best = min(best, perf_counter() - began)
    return best


def scores(path, target, method):
    """A fifth of the table is held out, to stand for people who aren't in the source."""
    table = read(path)
    table = table.take(np.random.default_rng(0).permutation(len(table)))
    outside, source = table[: len(table) // 5], table[len(table) // 5 :]
    model = generator.fit(source, method=method, target=target if METHODS[method].base_weights else None)
    report = generator.evaluate(source, model.sample(300_000), holdout=outside)
    return (
        {"Method": f"`{method}`"}
        | {f"{name.title()} %": f"{report[name]:.2f}" for name in ("shape", "pair", "copies")}
        | {"Novelty": f"{report['novelty']:.2f}", "Member": f"{report['membership']:.2f}"}
    )


def rate(path, target, method):
    model = generator.fit(path, method=method, target=target if METHODS[method].base_weights else None)
    with tempfile.TemporaryDirectory() as out:
        folders = (Path(out, name) for name in "ab")
        taken = seconds(lambda: model.write(next(folders), rows=RATE_ROWS), 2)
    return {"Method": f"`{method}`", "Parquet rows/s": f"{RATE_ROWS / taken / 1e6:.1f}M"}


def labelled(path, target):
    """The features, with text as categories, and whether each row is of the rarer class."""
    table = read(path).to_pandas().dropna()
    labels = table.pop(target)
    text = table.select_dtypes(exclude="number").columns
    return table.astype(dict.fromkeys(text, "category")), (
        labels == labels.value_counts().idxmin()
    ).to_numpy()


def imbalanced_learn(features, **options):
    mixed = len(features.select_dtypes("category").columns)
    return SMOTENC("auto", random_state=0, **options) if mixed else SMOTE(random_state=0, **options)


def precision(features, labels, sampler=None, class_weight=None):
    """Held-out PR-AUC of boosted trees, as the mean and the deviation over five folds."""
    found = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(features, labels):
        data = features.iloc[train], labels[train]
        trees = HistGradientBoostingClassifier(
            class_weight=class_weight, early_stopping=False, random_state=0
        )
        trees.fit(*(sampler.fit_resample(*data) if sampler else data))
        found.append(average_precision_score(labels[test], trees.predict_proba(features.iloc[test])[:, 1]))
    return f"{np.mean(found):.3f} ± {np.std(found):.3f}"


def precisions(features, labels):
    ours = {
        f"`{method}`": precision(features, labels, generator.Oversampler(method=method, random_state=0))
        for method in ("novel", "calibrated", "recombine", "smote", "adasyn", "borderline", "duplicate")
    }
    return {
        "No resampling": precision(features, labels),
        "Class weights": precision(features, labels, class_weight="balanced"),
        "imbalanced-learn": precision(features, labels, imbalanced_learn(features)),
    } | ours


def resampling_times(name, features, labels):
    """Grow the rarer class until the table has a million rows; and balance a thousand rows."""
    grown = {"sampling_strategy": {True: GROWN_ROWS - int((~labels).sum())}}
    few = np.linspace(0, len(labels) - 1, 1000).astype(int)
    makers = {
        "imbalanced-learn": lambda **options: imbalanced_learn(features, **options),
        "`smote`": generator.Oversampler,
        "`calibrated`": lambda **options: generator.Oversampler(method="calibrated", **options),
    }
    for label, make in makers.items():
        small = seconds(lambda make=make: make().fit_resample(features.iloc[few], labels[few]), 10)
        repeats = 1 if isinstance(make(), SMOTENC) else 3
        large = seconds(lambda make=make: make(**grown).fit_resample(features, labels), repeats)
        yield {
            "Table": name,
            "Sampler": label,
            "To 1M rows": f"{large:.2f} s",
            "1,000 rows": f"{small * 1e3:.0f} ms",
        }


def main(arguments):
    tables = [argument.rsplit(":", 1) for argument in arguments]
    print_table(f"Methods on {Path(tables[0][0]).name}", [scores(*tables[0], method) for method in METHODS])
    print_table("Rates", [rate(*tables[0], method) for method in METHODS])
    data = {Path(path).stem: labelled(path, target) for path, target in tables}
    print_table(
        "fit_resample",
        [row for name, pair in list(data.items())[:2] for row in resampling_times(name, *pair)],
    )
    found = pd.DataFrame({name: precisions(*pair) for name, pair in data.items()})
    print_table("Held-out PR-AUC", found.reset_index(names="Training rows").to_dict("records"))


if __name__ == "__main__":
    main(sys.argv[1:])
