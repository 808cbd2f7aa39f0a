"""Time every command as a whole process, and the same small job from a job file and from Python.

    python scripts/benchmark_commands.py shapes/*.csv shapes/*.sqlite

A table's output holds ten million values, and a database grows tenfold. Run it twice, as the first run
compiles. Prints seconds as Markdown.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmark import print_table, run

VALUES, SCALE = 10**7, 10
WRITE = "import generator, sys; generator.fit(sys.argv[1]).write(sys.argv[2], **{sys.argv[3]: sys.argv[4]})"


def commands(source, folder):
    """By title. A database has no `profile`."""
    out, model, job, whole = folder / "out", folder / "model", folder / "job.yaml", source.suffix == ".sqlite"
    key, size = "scale", SCALE
    if not whole:
        columns = json.loads(run(["hundredfold", "inspect", source, "--json"], 3600)[0])["columns"]
        key, size = "rows", VALUES // len(columns)
    job.write_text(json.dumps({"source": str(source), key: size, "out": "from-job"}))
    own = {
        "inspect": ["inspect", source],
        "fit": ["fit", source, "--out", model],
        "generate": ["generate", source, f"--{key}", size, "--out", out],
        "from a model": ["generate", model, f"--{key}", size, "--out", folder / "from-model"],
        "run": ["run", job],
        "profile": None if whole else ["profile", source],
        "evaluate": ["evaluate", source, out],
        "--html": ["evaluate", source, out, "--html", folder / "page.html"],
        "load": ["load", out, f"duckdb:///{folder}/rows.duckdb", *([] if whole else ["--table", "rows"])],
    }
    python = [sys.executable, "-c", WRITE, source, folder / "from-python", key, size]
    return {name: words and ["hundredfold", *words] for name, words in own.items()} | {"Python": python}


if __name__ == "__main__":
    lines = []
    for path in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            timed = commands(path.absolute(), Path(scratch))
            lines.append(
                [path.name, *(f"{run(words, 3600)[1]:.1f}" if words else "" for words in timed.values())]
            )
    print_table(["Source", *timed], lines)
