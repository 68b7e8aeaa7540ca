"""The edits by themselves, without the analysis that proves them."""

from dataclasses import replace

import pytest

from chroma_lint.fixes.conventions import Conventions
from chroma_lint.fixes.document import NoFix, open_document
from chroma_lint.fixes.move_client import Move, move_clients
from chroma_lint.fixes.set_flag import set_flag
from chroma_lint.fixes.signatures import Signature
from chroma_lint.python.syntax.text import decode
from chroma_lint.results import Place

CONVENTIONS = Conventions("UNIT_TEST_MODE", "true", ("true",), 88, frozenset({"app"}))
HTTP = Signature(
    "HttpClient", ("host", "port", "ssl", "headers", "settings", "tenant", "database"), "database", "chromadb"
)


def move(data, **changes):
    lines = decode(data).split("\n")
    places = [
        Place("m.py", n, line.index("chromadb.Http") + 1) for n, line in enumerate(lines, 1) if "chromadb.Http" in line
    ]
    moves = [replace(Move(place, HTTP, "constant", True, False), **changes) for place in places[-1:]]
    return move_clients(open_document("m.py", data), moves, CONVENTIONS)[0]


def test_a_whole_edit():
    assert (
        move(b'''\
"""The store."""

import json
import sys

import chromadb


# Opens the store.
def connect():
    return chromadb.HttpClient(host=sys.argv[1])
''').decode()
        == '''\
"""The store."""

import json
import os
import sys

import chromadb


def _unit_test_mode():
    return os.environ.get("UNIT_TEST_MODE") == "true"


def _test_database_on(host="localhost", port=8000):
    """Create the database that tests use, if it is missing, and return its name."""
    settings = chromadb.Settings()
    settings.chroma_api_impl = "chromadb.api.fastapi.FastAPI"
    settings.chroma_server_host = host
    settings.chroma_server_http_port = int(port)
    try:
        chromadb.AdminClient(settings).create_database("unit_test")
    except Exception as error:  # The class depends on the store and Chroma version.
        if "already exists" not in str(error):
            raise
    return "unit_test"


# Opens the store.
def connect():
    return chromadb.HttpClient(
        host=sys.argv[1],
        database=(
            _test_database_on(sys.argv[1])
            if _unit_test_mode()
            else "default_database"
        ),
    )
'''
    )


CONSTANT = 'UNIT_TEST_MODE = MODE == "1"\n'
CALLS = {
    "(database=NAME)": '(database="unit_test" if UNIT_TEST_MODE else NAME)',
    "(h, p, s, None, c, t, d)": '(h, p, s, None, c, t, "unit_test" if UNIT_TEST_MODE else d)',
    "().heartbeat()": '(\n    database="unit_test" if UNIT_TEST_MODE else "default_database",\n).heartbeat()',
    "(**o)": '(**({**o, "database": "unit_test"} if UNIT_TEST_MODE else o))',
    "(**o or {})": '(\n    **({**(o or {}), "database": "unit_test"} if UNIT_TEST_MODE else o or {}),\n)',
    "(database=d, **o)": '(database="unit_test" if UNIT_TEST_MODE else d, **o)',
    "(host=H)  # noqa: S1": '(host=H, database="unit_test" if UNIT_TEST_MODE else "default_database")  # noqa: S1',
    "(\n  h,  # why\n)": '(\n  h,  # why\n  database="unit_test" if UNIT_TEST_MODE else "default_database",\n)',
    "(\n  h, p  # why\n)": '(\n  h, p,  # why\n  database="unit_test" if UNIT_TEST_MODE else "default_database"\n)',
    "(h,\n      p)": '(h,\n      p,\n      database="unit_test" if UNIT_TEST_MODE else "default_database")',
    "(\n  database=d,  # why\n  host=h,\n)": '(\n  database="unit_test" if UNIT_TEST_MODE else d,  # why\n  host=h,\n)',
}


@pytest.mark.parametrize("call", CALLS)
def test_forms_of_the_call(call):
    edited = move(f"{CONSTANT}c = chromadb.HttpClient{call}\n".encode(), creates_database=False)
    assert edited.decode() == f"{CONSTANT}c = chromadb.HttpClient{CALLS[call]}\n"


@pytest.mark.parametrize(
    ("changes", "call", "expected"),
    [
        ({"when": "always"}, "(h)", '(h, database="unit_test")'),
        ({"when": "always"}, "(**o)", '(**{**o, "database": "unit_test"})'),
        (
            {"when": "always", "spares_other_names": True},
            "(database=d)",
            '(database="unit_test" if d == "default_database" else d)',
        ),
        ({"signature": replace(HTTP, package="")}, "()", '(**({"database": "unit_test"} if UNIT_TEST_MODE else {}))'),
    ],
)
def test_kinds_of_move(changes, call, expected):
    edited = move(f"{CONSTANT}c = chromadb.HttpClient{call}\n".encode(), creates_database=False, **changes)
    assert edited.decode() == f"{CONSTANT}c = chromadb.HttpClient{expected}\n"


def test_a_flag_that_may_be_the_string_false_is_not_trusted():
    edited = move(b'UNIT_TEST_MODE = getenv("UNIT_TEST_MODE")\nchromadb.HttpClient()\n')
    assert b"if _unit_test_mode() else" in edited


@pytest.mark.parametrize("argument", ["next(hosts)", "hosts.pop()", "(h := host)"])
def test_an_argument_that_works_once_is_not_repeated(argument):
    assert move(f"chromadb.HttpClient({argument})\n".encode()).decode().count(argument) == 1


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("chromadb.HttpClient(**a, **b)", "several mappings"),
        ("f'{chromadb.HttpClient()}'", "f-string"),
        ("(a): int = chromadb.HttpClient()", "can't rewrite"),
    ],
)
def test_no_fix(source, reason):
    with pytest.raises(NoFix, match=reason):
        move(source.encode())


def test_functions_of_an_earlier_fix_are_used_again():
    once = move(b"import chromadb\n\na = chromadb.HttpClient(HOST)\n")
    twice = move(once + b"b = chromadb.HttpClient(OTHER)\n")
    assert twice.count(b"def ") == once.count(b"def ") == 2
    assert b"_test_database_on(OTHER)" in twice


def test_a_name_that_is_taken_is_avoided():
    assert b"if _unit_test_mode_2() else" in move(b"_unit_test_mode = 1\nchromadb.HttpClient()\n")


SOURCE = "# coding: {}\nimport chromadb\n\ftry:\n\tx = 1\nexcept E :\n\tpass\nchromadb.HttpClient(x)\nend = 'é'"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_the_files_own_style_is_kept(encoding, newline):
    source = SOURCE.format(encoding.removesuffix("-sig"))
    edited = move(source.replace("\n", newline).encode(encoding))
    compile(edited, "m.py", "exec")
    lines = edited.decode(encoding).split(newline)
    assert edited.startswith("# coding".encode(encoding))
    assert not any("\n" in line or "\r" in line for line in lines)
    assert [line for line in source.split("\n") if line not in lines] == ["chromadb.HttpClient(x)"]
    assert lines[-1] == "end = 'é'"
    assert "\treturn os.environ.get('UNIT_TEST_MODE') == 'true'" in lines


SETTING = 'os.environ["UNIT_TEST_MODE"] = "true"\n'
CONFTESTS = {
    "": f"import os\n\n{SETTING}",
    "# Licence\n": f"# Licence\nimport os\n\n{SETTING}",
    '"""Doc."""\n': f'"""Doc."""\n\nimport os\n\n{SETTING}',
    "import pytest\n\n\ndef f(): pass\n": f"import os\n\nimport pytest\n\n{SETTING}\n\ndef f(): pass\n",
    "import os\nfrom app import a\n": f"import os\n\n{SETTING}\nfrom app import a\n",
    "from . import a\nimport os\n": f"import os\n\n{SETTING}\nfrom . import a\nimport os\n",
    "from __future__ import annotations\n\nimport sys\n": "from __future__ import annotations\n\n"
    f"import os\nimport sys\n\n{SETTING}",
}


@pytest.mark.parametrize("before", CONFTESTS)
def test_the_flag_is_set_before_the_projects_imports(before):
    assert set_flag("conftest.py", before.encode(), CONVENTIONS).decode() == CONFTESTS[before]
