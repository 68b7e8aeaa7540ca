import json

import pytest

from chroma_lint.runtime.recording import judge
from tests.support.suites import run_suite, write_files

APP = """
    import os
    import chromadb

    def connect():
        database = "notes_test" if os.environ.get("UNIT_TEST_MODE") == "true" else "default_database"
        return chromadb.PersistentClient(
            "data",
            database=database,
        )

    def scratch():
        return chromadb.EphemeralClient()
"""
FILES = {
    "pyproject.toml": "[tool.chroma-lint]",
    "app.py": APP,
    "test_app.py": "import app\ndef test_connect():\n    app.connect()\n",
}


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_a_run_that_bears_the_verdicts_out(tmp_path, options):
    run = run_suite(write_files(tmp_path, FILES), "--chroma-record=run.json", *options)
    assert run.status == 0, run.output
    assert "Sites: 2. Built in this run: 1. Contradicted: 0." in run.output
    assert json.loads((tmp_path / "run.json").read_text())["clients"] == [
        {
            "built_at": ["app.py:6", "test_app.py:3"],
            "test": "test_app.py::test_connect",
            "kind": "directory",
            "store": str(tmp_path / "data"),
            "tenant": "default_tenant",
            "database": "notes_test",
            "isolated": True,
            "site": "app.py:6",
            "verdict": "proven",
            "contradicts": False,
        }
    ]


def test_a_contradiction_fails_a_run_whose_tests_pass(tmp_path):
    # The analysis can't know of a plugin that only the command line names.
    project = write_files(tmp_path / "project", FILES)
    plugins = write_files(
        tmp_path / "plugins", {"outside.py": "def pytest_runtest_call():\n import app; app.scratch()"}
    )
    run = run_suite(project, "--chroma-record=run.json", "-p", "outside", PYTHONPATH=str(plugins))
    assert (run.status, run.outcomes) == (1, {"test_connect": "passed"})
    assert "app.py:12: unreached; went to default_tenant/default_database (memory)  CONTRADICTION" in run.output


@pytest.mark.parametrize(
    ("verdict", "isolated", "contradicts"),
    [
        ("proven", False, True),
        ("proven", True, False),
        ("unreached", True, True),
        ("unproven", False, False),
        ("violation", False, False),
        ("violation", True, False),
    ],
)
def test_only_a_broken_promise_is_a_contradiction(verdict, isolated, contradicts):
    client = {"built_at": ["b.py:9", "a.py:1"], "isolated": isolated, "tenant": "default_tenant"}
    judged = judge({**client, "database": "default_database"}, {"a.py:1": verdict})
    assert (judged["site"], judged["contradicts"]) == ("a.py:1", contradicts)
