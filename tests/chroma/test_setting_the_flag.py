"""A client that is safe for any caller under the flag is safe in a plain run only if that sets the flag."""

import json

import pytest

from chroma_lint.proof import allowances, alone, bench
from tests.support.command import command, write

STORE = """import os, chromadb
def connect():
    return chromadb.HttpClient(database="unit_test" if os.getenv("UNIT_TEST_MODE") else "default_database")
"""
SETS = 'import os\nos.environ["UNIT_TEST_MODE"] = "true"\n'
AUTOMATIC = """import pytest
@pytest.fixture(autouse=True)
def flag(monkeypatch):
    monkeypatch.setenv("UNIT_TEST_MODE", "true")
"""
UNFOLLOWED = "import store\ndef test_it():\n    exec(input())\n"
OWN_FLAG = (
    "import store\ndef test_it(monkeypatch):\n    monkeypatch.setenv('UNIT_TEST_MODE', '1')\n    store.connect()\n"
)
NEVER_CONNECTS = "import store\ndef test_it():\n    assert store.connect\n"
CONNECTS_LAST = f"# {'-' * 11_000}\nimport store\ndef test_it():\n    store.connect()\n"


def codes(here, files):
    write(here, {"store.py": STORE, "pytest.ini": "[pytest]\npythonpath = .\n", **files})
    report = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)
    return [each["code"] for each in report["findings"]]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({}, ["CHR002"]),
        ({"test_b.py": OWN_FLAG}, ["CHR002"]),
        ({"other/conftest.py": SETS, "other/test_b.py": NEVER_CONNECTS}, ["CHR002"]),
        ({"conftest.py": SETS}, []),
        ({"test_a.py": SETS + UNFOLLOWED}, []),
        ({"pytest.ini": "[pytest]\nchroma_isolate = true\n"}, []),
        ({"pytest.ini": "[pytest]\nenv = UNIT_TEST_MODE=true\n", "requirements.txt": "pytest-env\n"}, []),
        ({"conftest.py": AUTOMATIC}, []),
    ],
    ids=[
        "nothing",
        "another test",
        "another directory",
        "the conftest",
        "its own file",
        "the plugin",
        "pytest-env",
        "a fixture",
    ],
)
def test_for_a_test_that_cannot_be_followed_the_flag_is_set_by(more, expected, here):
    assert codes(here, {"test_a.py": UNFOLLOWED, **more}) == expected


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"pytest.ini": "[pytest]\nchroma_isolate = true\n"}, []),
        ({}, ["CHR005"]),
        ({"test_a.py": SETS + NEVER_CONNECTS}, ["CHR005"]),
        ({"conftest.py": SETS}, []),
    ],
    ids=["the plugin", "nothing", "another file", "the conftest"],
)
def test_for_a_test_that_a_large_suite_left_out_the_flag_is_set_by(more, expected, here, monkeypatch):
    monkeypatch.setattr(alone, "BATCH", 1)
    monkeypatch.setattr(allowances, "AMPLE_STEPS", 2)
    monkeypatch.setattr(allowances, "LARGE_STEPS", 2)
    jobs, perform = [], bench.Bench.perform
    monkeypatch.setattr(bench.Bench, "perform", lambda self, job: jobs.append(job) or perform(self, job))
    assert codes(here, {"test_a.py": NEVER_CONNECTS, "test_z.py": CONNECTS_LAST, **more}) == expected
    plain = [job for job in jobs if job.circumstances.world == "bare"]
    assert expected or all(job.only == () or job.settled for job in plain)


@pytest.mark.parametrize(("first", "expected"), [("", ["CHR002"]), ('process.env.UNIT_TEST_MODE = "true";\n', [])])
def test_for_a_child_in_another_language_it_is_the_parents_set_up(first, expected, here):
    test = 'const { execSync } = require("child_process");\ntest("seeds", () => { execSync("python seed.py"); });\n'
    files = {"package.json": '{"scripts": {"test": "jest"}}', "jest.config.js": first + "module.exports = {};\n"}
    python = {"seed.py": "import store\nstore.connect()\n", "test_a.py": NEVER_CONNECTS}
    assert codes(here, {"a.test.js": test, **files, **python}) == expected


def test_the_remedy_names_the_line_that_may_take_the_flag_away(here):
    child = "import subprocess\ndef test_it():\n    subprocess.run('ls', env={'A': 'b'})\n"
    assert codes(here, {"conftest.py": SETS, "test_a.py": UNFOLLOWED, "test_b.py": child}) == ["CHR002"]
    assert "Or keep UNIT_TEST_MODE on at test_b.py:3," in command("check").out
    assert codes(here, {"test_b.py": child.replace("'A': 'b'", "'UNIT_TEST_MODE': 'true'")}) == []
