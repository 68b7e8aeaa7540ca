"""The runs for stubs are repeated only after an edit that may bear on them."""

import pytest

from chroma_lint.python.stubs.whole_run import WholeRun
from tests.support.command import command, reported, write

STUB = "import sys\nfrom unittest.mock import MagicMock\n\nsys.modules['{}'] = MagicMock()\n"
SUMS = "import sums\n\n\ndef test_adds():\n    assert sums.add(1, 1) == 2\n"
PROJECT = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "sums.py": "def add(a, b):\n    return a + b\n",
    "cache.py": "import redis\n",
    "lazy.py": "def connect():\n    import faiss\n\n\ndef idle():\n    pass\n",
    "tests/helpers.py": "def prepare():\n    pass\n",
    "tests/test_a.py": STUB.format("redis") + "sys.modules['faiss'] = MagicMock()\n",
    "tests/test_b.py": "import cache\n",
    "tests/test_c.py": SUMS,
    "tests/test_d.py": "import helpers\nimport lazy\n\n\ndef test_d():\n    helpers.prepare()\n    lazy.idle()\n",
    "unused.py": "",
}
HARMLESS = {
    "lines move in a test": {"tests/test_c.py": "# Sums.\n\n" + SUMS},
    "a test is added": {"tests/test_c.py": SUMS + "\n\ndef test_more():\n    assert sums.add(2, 2) == 4\n"},
    "code that no test loads changes": {"unused.py": "import faiss\n"},
}
TELLING = {
    "a test imports the module": {"tests/test_c.py": "import faiss\n" + SUMS},
    "it does so in its body": {"tests/test_c.py": SUMS + "    import faiss\n"},
    "it calls a function that does": {"tests/test_d.py": PROJECT["tests/test_d.py"].replace("idle", "connect")},
    "it gains a guard": {"tests/test_c.py": SUMS + "    __import__('pytest').importorskip('faiss')\n"},
    "the application imports it": {"sums.py": "import faiss\n" + PROJECT["sums.py"]},
    "a function of the application does": {"lazy.py": PROJECT["lazy.py"].replace("pass", "connect()")},
    "a helper does": {"tests/helpers.py": "def prepare():\n    import faiss\n"},
    "a new file does": {"tests/test_e.py": "import faiss\n"},
    "the stub moves": {"tests/test_a.py": "\n" + PROJECT["tests/test_a.py"]},
    "the application lets go of it": {"cache.py": ""},
    "the configuration leaves the file out": {
        "pytest.ini": PROJECT["pytest.ini"] + "addopts = --ignore tests/test_b.py\n"
    },
}


@pytest.mark.parametrize("edit", HARMLESS)
def test_an_unrelated_edit_repeats_no_run(here, monkeypatch, edit):
    write(here, PROJECT)
    assert reported() == ["tests/test_a.py:4: CHR106"]
    write(here, HARMLESS[edit])
    monkeypatch.delattr(WholeRun, "go")
    assert reported() == ["tests/test_a.py:4: CHR106"]


@pytest.mark.parametrize("edit", TELLING)
def test_any_other_edit_shows_as_it_does_without_the_cache(here, edit):
    write(here, PROJECT)
    before = reported()
    write(here, TELLING[edit])
    assert reported() == reported("--no-cache") != before


def test_an_edit_repeats_only_the_runs_of_its_own_suite(here, monkeypatch):
    for suite in ("api", "jobs"):
        files = {"pytest.ini": "[pytest]\n", "test_a.py": STUB.format("redis"), "test_b.py": "import redis\n"}
        write(here, {f"{suite}/{path}": text for path, text in files.items()})
    assert reported() == ["api/test_a.py:4: CHR106", "jobs/test_a.py:4: CHR106"]
    write(here, {"jobs/test_a.py": STUB.format("faiss")})
    followed, go = set(), WholeRun.go
    monkeypatch.setattr(WholeRun, "go", lambda run, paths, steps: (followed.update(paths), go(run, paths, steps)))
    assert reported() == ["api/test_a.py:4: CHR106"]
    assert followed == {"jobs/test_a.py", "jobs/test_b.py"}


def test_a_broken_file_is_recalled_like_any_other(here, monkeypatch):
    write(here, {**PROJECT, "sums.py": "def add(:\n"})
    before = reported()
    assert "sums.py:1: CHR901" in before
    write(here, {"unused.py": "import faiss\n"})
    monkeypatch.delattr(WholeRun, "go")
    assert reported() == before


def test_a_line_that_a_finding_names_stays_right(here):
    write(here, PROJECT)
    command("check")
    write(here, {"cache.py": "\n\nimport redis\n"})
    assert "the import at cache.py:3" in command("check").out
