"""A client on a server: the tests get a database, which their suite creates. Production stays."""

import pytest

from tests.support.chroma_server import free_port
from tests.support.command import write
from tests.support.fixing import SUITE, codes, cured, fix, python

STORE = """\
import asyncio
import os

import chromadb
{imports}
PORT = {port}
SETTINGS = chromadb.Settings(anonymized_telemetry=False)
client = {call}


def database():
    return getattr(client, "_client", client).database
"""
TEST = 'from app import store\n\n\ndef test_a():\n    print("database:", store.database())\n'
SHOW = ("-c", "from app import store; print(store.database())")
CALLS = {
    "with everything": 'chromadb.HttpClient("127.0.0.1", PORT, False, {"a": "b"}, SETTINGS, "default_tenant")',
    "by mapping": 'chromadb.HttpClient(**{"host": "127.0.0.1", "port": PORT})',
    "by settings": 'chromadb.Client(chromadb.Settings(chroma_api_impl="chromadb.api.fastapi.FastAPI", '
    'chroma_server_host="127.0.0.1", chroma_server_http_port=PORT))',
    "async": 'asyncio.run(chromadb.AsyncHttpClient("127.0.0.1", PORT))',
    "langchain": 'Chroma(host="127.0.0.1", port=PORT)',
    "by variable": 'chromadb.HttpClient("127.0.0.1", PORT, database=os.getenv("DB", "default_database"))',
}
SWITCHED = 'database="notes_test" if os.getenv("UNIT_TEST_MODE") == "{}" else "default_database"'


def project(call, port=1):
    imports = "from langchain_chroma import Chroma\n" if call.startswith("Chroma") else ""
    return SUITE | {"app/store.py": STORE.format(imports=imports, port=port, call=call), "tests/test_store.py": TEST}


@pytest.mark.parametrize("kind", CALLS)
def test_tests_move_and_production_stays(here, server, kind):
    edited = cured(here, project(CALLS[kind], server.port))
    assert ("app/store.py" in edited) == (kind != "by variable")
    assert "AdminClient" not in edited.get("app/store.py", "")
    assert python(here, *SHOW, UNIT_TEST_MODE="false") == "default_database\n"
    assert server.databases() == ["default_database"]
    assert "database: unit_test" in python(here, "-m", "pytest", "-qs")


def test_the_suite_follows_the_variables_that_the_client_reads_and_can_run_twice(here, server):
    cured(here, project('chromadb.HttpClient("127.0.0.1", PORT)', f'int(os.getenv("DB_PORT", "{free_port()}"))'))
    for _ in ("creates it", "finds it"):
        assert "database: unit_test" in python(here, "-m", "pytest", "-qs", DB_PORT=str(server.port))


def test_tests_that_need_no_server_run_without_one(here):
    files = project('chromadb.HttpClient("127.0.0.1", PORT)', free_port())
    cured(here, files | {"tests/test_other.py": "def test_other():\n    pass\n"})
    python(here, "-m", "pytest", "tests/test_other.py")


@pytest.mark.parametrize("call", ['HttpClient("127.0.0.1", PORT, {})', 'PersistentClient("data", SETTINGS, {})'])
def test_with_the_flag_comes_the_database_that_the_code_names(here, server, call):
    edited = cured(here, project(f"chromadb.{call.format(SWITCHED.format('1'))}", server.port))
    assert list(edited) == ["tests/conftest.py"]
    assert "database: notes_test" in python(here, "-m", "pytest", "-qs")


def test_a_directory_gets_a_database_where_the_project_requires_one(here):
    files = project('chromadb.PersistentClient("data", SETTINGS)') | {"chroma-lint.toml": "require-namespace = true\n"}
    cured(here, files)
    assert "database: unit_test" in python(here, "-m", "pytest", "-qs")


def test_the_flag_may_lead_to_another_call(here, server):
    call = 'chromadb.HttpClient("127.0.0.1", PORT{})'
    either = f"""{call.format(', database="notes_test"')} if os.getenv("UNIT_TEST_MODE") else {call.format("")}"""
    assert list(cured(here, project(either, server.port))) == ["tests/conftest.py"]
    assert "database: notes_test" in python(here, "-m", "pytest", "-qs")


def test_memory_gets_a_database_where_the_project_requires_one(here):
    cured(here, project("chromadb.EphemeralClient()") | {"chroma-lint.toml": "require-namespace = true\n"})
    assert "database: unit_test" in python(here, "-m", "pytest", "-qs")


def test_a_client_in_a_test_needs_no_flag(here, server):
    test = f'import chromadb\n\n\ndef test_a():\n    chromadb.HttpClient("127.0.0.1", {server.port})\n'
    assert "UNIT_TEST_MODE" not in "".join(cured(here, {"tests/test_a.py": test}).values())
    python(here, "-m", "pytest")
    assert server.databases() == ["default_database", "unit_test"]


LOOKS_LIKE_A_TEST = {
    "re-export": ("app.ab_test", {"app/__init__.py": "from .ab_test import connect\n"}),
    "script": (
        "app.testing.job",
        {"setup.cfg": "[options.entry_points]\nconsole_scripts = a = app.testing.job:connect"},
    ),
    "Procfile": ("app.tests.worker", {"Procfile": "worker: python -m app.tests.worker\n"}),
    "started by something outside the project": ("app.testing.job", {}),
}


@pytest.mark.parametrize("way", LOOKS_LIKE_A_TEST)
def test_production_stays_whatever_its_file_is_called(here, server, way):
    module, files = LOOKS_LIKE_A_TEST[way]
    code = f'import chromadb\n\n\ndef connect():\n    return chromadb.HttpClient("127.0.0.1", {server.port})\n'
    test = f'from {module} import connect\n\n\ndef test_a():\n    connect().create_collection("from_test")\n'
    cured(here, SUITE | files | {f"{module.replace('.', '/')}.py": code, "tests/test_store.py": test})
    python(here, "-m", "pytest", "tests")
    python(here, "-c", f'from {module} import connect; connect().create_collection("from_production")')
    assert (server.contents(), server.contents("unit_test")) == ({"from_production": []}, {"from_test": []})


def test_the_flag_is_never_set_in_a_file_that_production_loads(here):
    checks = "import unittest\nimport app.store\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
    store = project("chromadb.HttpClient()")["app/store.py"]
    write(here, {"app/store.py": store, "app/tests.py": checks, "main.py": "from app import tests\n"})
    assert fix(here).edits == {}
    assert codes(here) == ["CHR001"]
