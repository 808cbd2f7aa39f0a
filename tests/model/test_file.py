import json
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import generator
from generator.model import archive
from generator.options.fit import FitOptions
from tests.tables import orders, random

RELEASED = Path(__file__).parents[1] / "released" / "stored"


def contents(path):
    with archive.unpacked(path.read_bytes()) as found:
        return found


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "adasyn", "target": "returned"},
        {"method": "parametric", "tails": True},
        {"where": "price > 9", "grow": {"city": True}},
    ],
)
def test_a_loaded_model_gives_the_same_rows(tmp_path, options):
    model = generator.fit(orders(), **options)
    model.save(tmp_path / "m")
    loaded = generator.load(tmp_path / "m")
    assert loaded.sample(3000).equals(model.sample(3000))
    assert loaded.describe() == model.describe()
    assert loaded._model.fingerprint == model._model.fingerprint


def test_a_model_is_fitted_again_for_other_options(tmp_path):
    generator.fit(orders(), target="returned", method="calibrated").save(tmp_path / "m")
    again = generator.fit(tmp_path / "m", method="smote")
    assert again.sample(500).equals(generator.fit(orders(), target="returned", method="smote").sample(500))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    generator.fit(orders()).save(path := tmp_path_factory.mktemp("model") / "m")
    return path


def test_every_option_is_stored_as_it_was_resolved(saved):
    summary, _ = contents(saved)
    assert summary["version"] == 2
    assert summary["options"].keys() == FitOptions.model_fields.keys()
    assert summary["options"]["method"] == "novel"


def test_a_novel_model_holds_no_name_and_no_source_row(saved, tmp_path):
    source = orders()

    def real_text_in(path):
        summary, parts = contents(path)
        cells = (
            part.tobytes() if isinstance(part, np.ndarray) else part.to_pylist() for part in parts.values()
        )
        held = json.dumps(summary) + "".join(map(repr, cells))
        return {
            text
            for name in ("customer_name", "order_id")
            for text in source[name].to_pylist()
            if text in held
        }

    generator.fit(source, method="calibrated").save(tmp_path / "m")
    assert len(real_text_in(tmp_path / "m")) > 300
    assert not real_text_in(saved)
    bases = generator.load(saved)._model.by_name
    names = ("placed", "price", "weight")
    held = pa.table({name: bases[name].decode(bases[name].ticks.copy()) for name in names})
    real = {tuple(row.values()) for row in source.select(names).to_pylist()}
    assert sum(tuple(row.values()) in real for row in held.to_pylist()) < len(held) / 1000


def test_what_needs_the_source_asks_for_it(saved):
    with pytest.raises(generator.HundredfoldError, match=r"--keep-source needs.* Give the source"):
        generator.load(saved).sample(2000, keep_source=True)
    with pytest.raises(generator.HundredfoldError, match=r"--target changes.* Give the original source"):
        generator.fit(saved, target="returned")
    assert generator.fit(saved, method="novel").sample(50).equals(generator.load(saved).sample(50))


def test_loading_learns_nothing(saved, monkeypatch):
    """Each of these is reached by a fit, and by no load."""
    for step in (
        "generator.fitting.reading.recognise",
        "generator.fitting.reading.find_rules",
        "generator.kernels.learning.trees.grow",
        "generator.kernels.rows.neighbours.nearest",
        "generator.kernels.rows.partners.rescale",
        "generator.kernels.rows.quantiles.spread_edges",
    ):
        with monkeypatch.context() as patch:
            patch.setattr(step, lambda *_: 1 / 0)
            assert len(generator.load(saved).sample(100)) == 100
            with pytest.raises(ZeroDivisionError):
                generator.fit(orders())


@pytest.mark.parametrize("version", [1, 2])
def test_damage_anywhere_is_reported_or_changes_no_row(tmp_path, version):
    path = tmp_path / "m"
    if version == 1:
        path.write_bytes((RELEASED / "default.model").read_bytes())
    else:
        generator.fit(orders(20, 10).select(["order_id", "city", "price"])).save(path)
    data, rows, rng = path.read_bytes(), generator.load(path).sample(50), random()
    # The archive's own records, which no checksum covers, stand at its ends.
    places = {*range(60), *range(len(data) - 160, len(data)), *rng.integers(len(data), size=150).tolist()}
    flipped = [
        data[:at] + bytes([data[at] ^ 1 << int(rng.integers(8))]) + data[at + 1 :] for at in sorted(places)
    ]
    messages = []
    for damaged in [*flipped, *(data[:at] for at in sorted(places))]:
        path.write_bytes(damaged)
        try:
            assert generator.load(path).sample(50).equals(rows)
        except generator.HundredfoldError as error:
            messages.append(str(error))
    assert len(messages) > 1.5 * len(places)
    assert all("damaged (" in text or "isn't a model file" in text for text in messages)
    assert not any("()" in text for text in messages)


def test_a_newer_file_is_explained(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "m", "w") as newer:
        newer.writestr("hundredfold-model.json", json.dumps({"version": 99}))
    with pytest.raises(generator.HundredfoldError, match="Upgrade"):
        generator.load(path)


def test_saving_never_replaces_another_kind_of_file(tmp_path):
    (path := tmp_path / "orders.csv").write_text("precious")
    with pytest.raises(generator.HundredfoldError, match="isn't a model file"):
        generator.fit(orders()).save(path)
    assert path.read_text() == "precious"


def test_a_place_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(generator.HundredfoldError, match=r"Can't write .*file/m"):
        generator.fit(orders()).save(tmp_path / "file" / "m")
