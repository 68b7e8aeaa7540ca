"""A check costs what has changed since the last one."""

import pytest

from chroma_lint.analysis import codebase_of
from chroma_lint.project.discovery import load_project
from chroma_lint.proof.bench import Bench
from tests.support.command import command, write
from tests.support.shop import CONNECTS, ISOLATED, TEST_FILES, UNRELATED, bulky, shop
from tests.support.skipping import skip_eagerly

LOOKS_FOR = "from pathlib import Path\n\nROOT = Path(__file__).parent.parent\nassert {}\n"
LEAKING = {"shop/options.py": 'OPTIONS = {"database": "default_database"}\n'}
SUITES = {
    "plain": {},
    "with a package of tests": {"tests/__init__.py": ""},
    "with test paths": {"pytest.ini": "[pytest]\npythonpath = .\ntestpaths = tests\n"},
    "with doctests": {"pytest.ini": "[pytest]\npythonpath = .\naddopts = --doctest-modules\n"},
    "that looks for its root": {"tests/conftest.py": LOOKS_FOR.format("ROOT.exists()")},
    "that looks for its tests": {"tests/conftest.py": LOOKS_FOR.format('(ROOT / "tests").is_dir()')},
}


@pytest.mark.parametrize("suite", SUITES)
def test_only_the_test_file_that_changed_is_run(suite, here, files_run):
    write(here, shop() | SUITES[suite])
    assert len(files_run()) >= TEST_FILES

    write(here, {"NOTES.md": "Notes\n"})
    assert files_run() == set()

    write(here, {"tests/test_3.py": bulky(ISOLATED.replace("test_opens", "test_renamed"))})
    assert files_run() == {"tests/test_3.py"}

    for name, test in {"tests/test_sum.py": UNRELATED, "tests/test_more.py": bulky(CONNECTS)}.items():
        write(here, {name: test})
        assert files_run() == {name}


def test_beside_a_leak_a_new_test_file_may_push_one_other_into_the_next_batch(here, files_run):
    write(here, shop() | LEAKING)
    files_run()

    write(here, {"tests/test_more.py": bulky(CONNECTS)})
    files = files_run()

    assert "tests/test_more.py" in files
    assert len(files) <= 2


def test_going_back_to_an_earlier_state_runs_nothing(here, files_run):
    branches = [shop(), shop() | LEAKING | {"tests/test_0.py": bulky(UNRELATED)}]
    for files in branches:
        write(here, files)
        assert files_run()

    for files in branches:
        write(here, files)
        assert files_run() == set()


def test_an_edit_of_the_application_runs_the_tests_that_load_it(here, files_run):
    write(here, shop())
    files_run()

    write(here, {"shop/options.py": 'OPTIONS = {"database": "unit_test", "retries": 3}\n'})

    assert {path for path in files_run() if path.startswith("tests/")} == {"tests/test_1.py", "tests/test_4.py"}


def test_a_new_test_file_runs_none_of_the_other_language(here, files_run):
    in_javascript = 'import { ChromaClient } from "chromadb";\n\ntest("opens", () => new ChromaClient());\n'
    manifest = '{"type": "module", "scripts": {"test": "vitest"}, "devDependencies": {"vitest": "3"}}'
    write(here, shop() | {"package.json": manifest, "web/a.test.js": in_javascript})
    assert files_run() >= {"web/a.test.js", "tests/test_0.py"}

    for name, test in {"tests/test_sum.py": UNRELATED, "web/b.test.js": in_javascript}.items():
        write(here, {name: test})
        assert files_run() == {name}


def test_a_place_without_a_file_is_no_unreadable_file(here):
    codebase = codebase_of(load_project(here), None)

    assert (codebase.content(""), codebase.unreadable) == (b"", {})


def test_a_job_does_not_depend_on_what_earlier_ones_asked_a_library_for(here, monkeypatch):
    start = "import sys\n\nimport store\n\n\ndef test_opens():\n    store.connect()\n\n\n"
    files = {
        "store.py": "import chromadb\n\n\ndef connect():\n    chromadb.EphemeralClient()\n",
        "test_a.py": f"{start}def test_asks():\n    assert 'store' in sys.modules\n    store.connect()\n",
        "test_b.py": f"{start}def test_idle(monkeypatch, db):\n    monkeypatch.setattr(sys, 'argv', db.connect())\n",
    }
    write(here, files)
    skip_eagerly(monkeypatch)
    perform, done = Bench.perform, []
    monkeypatch.setattr(Bench, "perform", lambda bench, job: done.append((bench, job)) or perform(bench, job))
    command("check", "--no-cache", "--jobs=1")
    bench, job = next(pair for pair in done if pair[1].files == ("test_b.py",))

    after_others = perform(bench, job)
    first = perform(Bench(bench.codebase, bench.ecosystem, bench.interests), job)

    assert [each.name for each in after_others.records] == [each.name for each in first.records]
