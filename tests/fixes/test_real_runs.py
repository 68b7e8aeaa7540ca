"""A fixed project runs against real Chroma: its tests connect and move, and production stays."""

import os
import subprocess
import sys

import pytest

from tests.support.chroma_server import chroma_server
from tests.support.command import write
from tests.support.fixing import SUITE, codes, fix

CALLS = {
    "server-with-everything": 'chromadb.HttpClient("127.0.0.1", PORT, False, {"a": "b"}, SETTINGS, "default_tenant")',
    "server-by-mapping": 'chromadb.HttpClient(**{"host": "127.0.0.1", "port": PORT})',
    "server-by-settings": 'chromadb.Client(chromadb.Settings(chroma_api_impl="chromadb.api.fastapi.FastAPI", '
    'chroma_server_host="127.0.0.1", chroma_server_http_port=PORT))',
    "async": 'asyncio.run(chromadb.AsyncHttpClient("127.0.0.1", PORT))',
    "directory-with-settings": 'chromadb.PersistentClient("data", chromadb.Settings(anonymized_telemetry=False))',
    "langchain": 'Chroma(persist_directory="data", client_settings=SETTINGS)',
}
STORE = """\
import asyncio

import chromadb
{imports}
PORT = {port}
SETTINGS = chromadb.Settings(anonymized_telemetry=False)


def connect():
    return {call}


def database():
    client = connect()
    return client{inner}.database
"""
TEST = """\
from app import store


def test_twice():
    print("databases:", store.database(), store.database())
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with chroma_server(tmp_path_factory.mktemp("server")) as running:
        yield running


def run(root, *arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("CHROMA_", "UNIT_TEST"))}
    environment |= {"ANONYMIZED_TELEMETRY": "False", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([sys.executable, *arguments], cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("kind", CALLS)
def test_tests_move_and_production_stays(tmp_path, server, kind):
    if "unit_test" in server.databases():
        server.admin().delete_database("unit_test")
    wrapped = kind == "langchain"
    imports = "from langchain_chroma import Chroma\n" if wrapped else ""
    store = STORE.format(imports=imports, port=server.port, call=CALLS[kind], inner="._client" if wrapped else "")
    write(tmp_path, SUITE | {"app/store.py": store, "tests/test_store.py": TEST})
    assert codes(tmp_path) == ["CHR001"]

    plan = fix(tmp_path)
    assert (plan.declined, plan.notes) == ((), ())
    assert run(tmp_path, "-c", "from app import store; print(store.database())") == "default_database\n"
    assert "unit_test" not in server.databases()
    assert "databases: unit_test unit_test" in run(tmp_path, "-m", "pytest", "-qs")


def test_a_wrapper_without_a_database_moves_to_a_temp_directory(here, monkeypatch):
    store = 'import vendor\n\n\ndef connect():\n    return vendor.Notes(path="data")\n'
    settings = 'constructors = [{ name = "vendor.Notes", store = { kind = "directory", at = "path" } }]'
    write(here, SUITE | {"app/store.py": store, "chroma-lint.toml": settings})
    write(here.parent, {"lib/vendor.py": "from chromadb import PersistentClient as Notes\n", "temp/empty": ""})
    monkeypatch.setenv("PYTHONPATH", str(here.parent / "lib"))
    monkeypatch.setenv("TMPDIR", str(here.parent / "temp"))
    assert fix(here).declined == ()
    run(here, "-m", "pytest")
    assert [len(list(place.glob("*/chroma.sqlite3"))) for place in (here, here.parent / "temp")] == [0, 1]
    run(here, "-c", "from app import store; store.connect()")
    assert (here / "data/chroma.sqlite3").exists()
