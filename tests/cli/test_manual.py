"""The README and the manual show what the program does."""

import re

import pytest

from tests.support.command import LEAK, REPOSITORY, command, write
from tests.support.manual import blocks

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def test_the_readmes_finding_is_the_one_that_prints(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    typed, shown = blocks("../README.md", "console")[0].split("\n", 1)
    assert command(*typed.removeprefix("$ scripts/run chroma-lint ").split()).out == shown


def test_the_readmes_python_runs(here, capsys):
    write(here, LEAK)
    exec(blocks("../README.md", "python")[0], {})
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[:2] for line in lines] == [["store.py:5", "CHR001"], ["store.py:5", "violation"]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_names_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
