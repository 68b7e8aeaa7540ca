"""The README and the manual show what the program does."""

import re

import pytest

from tests.support.command import LEAK, REPOSITORY, command, reported, write
from tests.support.manual import blocks

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def test_the_readmes_finding_is_the_one_that_prints(monkeypatch):
    monkeypatch.chdir(REPOSITORY / "fixtures/default-database")
    typed, shown = blocks("../README.md", "console")[0].split("\n", 1)
    assert command(*typed.removeprefix("$ chroma-lint ").split()).out == shown


def test_the_readmes_flag_isolates_once_the_suite_sets_it(here):
    write(here, {"store.py": "import os, chromadb\n" + blocks("../README.md", "python")[0]})
    write(here, {"test_store.py": "def test_import():\n    import store\n"})
    assert reported() == ["store.py:3: CHR005"]
    write(here, {"conftest.py": 'import os\nos.environ["UNIT_TEST_MODE"] = "true"\n'})
    assert reported() == []


def test_the_example_of_the_api_runs(here, capsys):
    write(here, LEAK)
    exec(blocks("commands.md", "python")[0], {})
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[:2] for line in lines] == [["store.py:5", "CHR001"], ["store.py:5", "violation"]]


@pytest.mark.parametrize("page", [*PAGES, REPOSITORY / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text())
    assert [(name, anchor) for name, anchor in links if not exists(page.parent / (name or page.name), anchor)] == []


def exists(path, anchor):
    if not anchor or not path.exists():
        return path.exists()
    headings = re.findall("^#+ (.*)", path.read_text(), re.M)
    return anchor in (re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)


def test_the_readme_names_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
