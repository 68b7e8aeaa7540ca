"""What the edits look like."""

import pytest
from ruff.__main__ import find_ruff_bin

from tests.support.command import write
from tests.support.fixing import SUITE, cured, fix, run

CONSTANT = 'UNIT_TEST_MODE = os.getenv("UNIT_TEST_MODE") == "true"\n'
# The odd spacing shows that the file is in a style of its own.
START = f'import os\nimport chromadb\nh,o,d = "db", {{}}, "default_database"\n{CONSTANT}def connect(): return c\n'
NEW = '"unit_test" if UNIT_TEST_MODE else'
CALLS = {
    "(database=d)": f"(database={NEW} d)",
    "(**o)": '(**({**o, "database": "unit_test"} if UNIT_TEST_MODE else o))',
    "(database=d, **o)": f"(database={NEW} d, **o)",
    "(\n    h,  # why\n)": f'(\n    h,  # why\n    database={NEW} "default_database",\n)',
    "(\n    h, 80  # why\n)": f'(\n    h, 80,  # why\n    database={NEW} "default_database"\n)',
    "(\n    database=d,  # why\n    host=h,\n)": f"(\n    database={NEW} d,  # why\n    host=h,\n)",
    "(host=h, port=80)": f'(\n    host=h, port=80, database={NEW} "default_database"\n)',
}


@pytest.mark.parametrize("call", CALLS)
def test_only_the_call_changes(here, call):
    edited = cured(here, SUITE | {"app/store.py": f"{START}c = chromadb.HttpClient{call}\n"})
    assert edited["app/store.py"] == f"{START}c = chromadb.HttpClient{CALLS[call]}\n"


def test_a_flag_that_may_be_the_string_false_is_not_trusted(here):
    store = START.replace(' == "true"', "") + "c = chromadb.HttpClient()\n"
    assert 'os.getenv("UNIT_TEST_MODE") == "true"' in cured(here, SUITE | {"app/store.py": store})["app/store.py"]


STORE = """\
from typing import Any
import chromadb
class Store:
    def open(self) -> Any:
        if self:
            return list(chromadb.{}.list_collections())
def connect() -> Any:
    return Store().open()
"""
CONFTEST = "import sys\nimport pytest\nfrom app import store\n@pytest.fixture\ndef a(): return sys, store\n"
IN_TEST = (
    "from pathlib import Path\nimport chromadb\n"
    "def test_with_a_rather_long_name_that_fills_most_of_the_line(monkeypatch: object) -> None:\n"
    '    chromadb.PersistentClient(Path(__file__).parents[1] / "other")\n'
)


@pytest.mark.parametrize("call", ['HttpClient(host="chroma.invalid", port=8000)', 'PersistentClient("data/chroma")'])
@pytest.mark.parametrize(
    "settings", ["", 'line-length = 100\nformat = {quote-style = "single", indent-style = "tab"}\n']
)
@pytest.mark.parametrize("conftest", [{}, {"tests/conftest.py": CONFTEST}], ids=["new", "existing"])
def test_what_passed_ruff_still_does(here, call, settings, conftest):
    rules = 'lint.select = ["E", "F", "I", "B", "SIM", "UP", "BLE", "S110"]\n'
    files = {"app/store.py": STORE.format(call), "tests/test_own.py": IN_TEST, "ruff.toml": rules + settings}
    write(here, SUITE | files | conftest)
    run(here, find_ruff_bin(), "format")
    run(here, find_ruff_bin(), "check", "--fix")
    run(here, find_ruff_bin(), "format")
    assert len(fix(here).fixed) == 2
    run(here, find_ruff_bin(), "check")
    run(here, find_ruff_bin(), "format", "--diff")


SOURCE = "# coding: {}\nimport chromadb\n\ftry:\n\tx = 'h'\nexcept E :\n\tpass\n"
SOURCE += "connect = lambda: 1\nchromadb.HttpClient(x)\nend = 'é'"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_the_files_own_style_is_kept(here, encoding, newline):
    source = SOURCE.format(encoding.removesuffix("-sig"))
    write(here, SUITE | {"app/store.py": source.replace("\n", newline).encode(encoding)})
    edited = fix(here).edits["app/store.py"]
    compile(edited, "store.py", "exec")
    lines = edited.decode(encoding).split(newline)
    assert edited.startswith("# coding".encode(encoding))
    assert not any("\n" in line or "\r" in line or '"' in line for line in lines)
    assert [line for line in source.split("\n") if line not in lines] == ["chromadb.HttpClient(x)"]
    assert lines[-1] == "end = 'é'"
    assert "\tx," in lines


SETTING = '# Keep the tests away from production\'s Chroma data.\nos.environ["UNIT_TEST_MODE"] = "true"\n'
CONFTESTS = {
    "# Licence\n": f"# Licence\nimport os\n\n{SETTING}",
    '"""Doc."""\n': f'"""Doc."""\n\nimport os\n\n{SETTING}',
    "import pytest\n\n\ndef f(): pytest\n": f"import os\n\nimport pytest\n\n{SETTING}\n\ndef f(): pytest\n",
    "import os\nfrom app import store\n": f"import os\n\n{SETTING}\nfrom app import store\n",
    "from __future__ import annotations\n\nimport sys\n": "from __future__ import annotations\n\n"
    f"import os\nimport sys\n\n{SETTING}",
}


@pytest.mark.parametrize("before", CONFTESTS)
def test_the_flag_is_set_before_the_projects_imports(here, before):
    store = f'{START}c = chromadb.HttpClient(database={NEW} d)\n"create_database"\n'
    edited = cured(here, SUITE | {"app/store.py": store, "tests/conftest.py": before})
    assert edited == {"tests/conftest.py": CONFTESTS[before]}
