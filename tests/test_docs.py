"""The README's commands run, and the manual matches the product."""

import re
import shlex
import shutil
from pathlib import Path

import pyarrow.dataset as ds
import pytest
import typer

from generator.cli.app import app
from scripts import write_reference

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readme_runs(hundredfold, tmp_path, monkeypatch):
    for folder in ("generator/examples", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("out"))
    for words in re.findall(r"(?:^|bin/)hundredfold (.*)", README, re.MULTILINE):
        hundredfold(*shlex.split(words, comments=True), cwd=tmp_path)
    assert ds.dataset(tmp_path / "out").count_rows() == 10_000_000
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1], names := {})
    assert len(names["table"]) == 1000


def test_the_reference_is_current():
    assert write_reference.PAGE.read_text() == write_reference.page(), (
        "Run: python -m scripts.write_reference"
    )


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        assert (path := page.parent / (target or page.name)).exists()
        assert not anchor or anchor in anchors(path)


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", README.partition("## Manual")[2]))
    assert listed == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_scripts_and_flags_in_a_page_exist(page):
    text = page.read_text(encoding="utf-8")
    for script in re.findall(r"\bscripts[./](\w+)", text):
        assert any((ROOT / "scripts").glob(f"{script}*"))
    commands = typer.main.get_command(app).commands
    for name, words in re.findall(r"\bhundredfold ([a-z]+) ([^`|&\n]*)", text):
        flags = {flag for param in commands[name].params for flag in param.opts}
        assert set(re.findall(r"(?<= )--[\w-]+", words)) <= flags
