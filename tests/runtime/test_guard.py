import json

import pytest

from tests.support.suites import run_suite, write_files

PRELUDE = """\
import asyncio, contextlib, os, threading, unittest
import chromadb, pytest
from chromadb.api.client import Client
from chromadb.config import Settings

AT = ("127.0.0.1", int(os.environ["PORT"]))
kept = {}

def remote():
    api = "chromadb.api.fastapi.FastAPI"
    return Settings(chroma_api_impl=api, chroma_server_host=AT[0], chroma_server_http_port=AT[1])

def own():
    return chromadb.HttpClient(*AT, database="test_db")

def leak():
    chromadb.HttpClient(*AT).create_collection("test-orphan")

def swallow():
    try:
        leak()
    except BaseException:
        pass

async def own_async(then):
    await then(await chromadb.AsyncHttpClient(*AT, database="test_async"))

def exercise(client):
    notes = client.get_or_create_collection("notes")
    notes.upsert(ids=["a"], embeddings=[[1.0, 2.0]])
    notes.update(ids=["a"], embeddings=[[2.0, 2.0]])
    assert notes.count() == len(notes.peek()["ids"]) == len(notes.query(query_embeddings=[[1.0, 1.0]])["ids"]) == 1
    notes.delete(ids=["a"])
    notes.modify(name="renamed")
    client.delete_collection("renamed")

@pytest.fixture(scope="session")
def live_client():
    client = chromadb.HttpClient(*AT)
    yield client
    client.count_collections()

@pytest.mark.chroma_live
def test_live(live_client):
    kept.update(client=live_client, notes=live_client.get_collection("notes"))
    assert kept["notes"].count() == 2

@pytest.mark.xfail
def test_xfail():
    leak()

class TestCase(unittest.TestCase):
    def test_unittest(self):
        swallow()
"""
DEFAULT = "default_tenant/default_database"
REFUSED = {
    "server": ("leak()", f"a client for {DEFAULT} in the server 127.0.0.1:"),
    "other_database": ("chromadb.HttpClient(*AT, database='latest')", "default_tenant/latest"),
    "directory": ("chromadb.PersistentClient('data')", "in the directory"),
    "ephemeral_sent_to_a_server": ("chromadb.EphemeralClient(remote())", "in the server"),
    "temp_sent_to_a_server": ("chromadb.PersistentClient(tmp_path, remote())", "in the server"),
    "inner_class": ("Client(settings=remote())", DEFAULT),
    "cloud": ("chromadb.CloudClient(api_key='k', cloud_host=AT[0], cloud_port=AT[1], enable_ssl=False)", DEFAULT),
    "async": ("asyncio.run(chromadb.AsyncHttpClient(*AT))", DEFAULT),
    "set_database": ("own().set_database('default_database')", f"a client moved to {DEFAULT}"),
    "set_tenant": ("own().set_tenant('default_tenant')", f"a client moved to {DEFAULT}"),
    "async_set_database": ("asyncio.run(own_async(lambda client: client.set_database('latest')))", "moved to"),
    "assignment": ("c = own(); c.database = 'default_database'; c.delete_collection('notes')", "delete_collection()"),
    "reset": ("own().reset()", "reset() would wipe every database"),
    "async_reset": ("asyncio.run(own_async(lambda client: client.reset()))", "reset() would wipe"),
    "reset_on_disk": ("chromadb.PersistentClient('kept', database='test_db').reset()", "reset() would wipe"),
    "delete_database": ("chromadb.AdminClient(remote()).delete_database('latest')", "delete_database() on"),
    "swallowed": ("swallow()", DEFAULT),
    "swallowed_then_skipped": ("swallow(); pytest.skip('no server')", DEFAULT),
    "swallowed_then_failed": ("swallow(); assert 1 == 2", "assert 1 == 2"),
    "thread": ("t = threading.Thread(target=swallow); t.start(); t.join()", DEFAULT),
    "client_of_a_live_test": ("kept['client'].create_collection('test-orphan')", "create_collection() on"),
    "collection_of_a_live_test": ("kept['notes'].delete(ids=['a'])", "delete() on"),
}
ALLOWED = {
    "test_database": "exercise(own())",
    "test_tenant": "exercise(chromadb.HttpClient(*AT, tenant='unit-test'))",
    "async_test_database": "asyncio.run(own_async(lambda client: client.create_collection('notes')))",
    "memory": "exercise(chromadb.EphemeralClient())",
    "test_namespace_in_memory": "exercise(chromadb.EphemeralClient(tenant='tests', database='notes'))",
    "test_database_on_disk": "exercise(chromadb.PersistentClient('kept', database='test_db'))",
    "temp": "c = chromadb.PersistentClient(tmp_path, Settings(allow_reset=True)); exercise(c); c.reset()",
    "move_to_a_new_test_database": "c = own(); c.set_database('test_other'); exercise(c)",
    "move_across_tenants": "c = chromadb.HttpClient(*AT, tenant='tests'); c.set_tenant('default_tenant', 'test_db')",
    "delete_a_test_database": "own(); chromadb.AdminClient(remote()).delete_database('test_db')",
}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, shared_server, stock):
    production_is_unchanged = stock()
    bodies = {name: body for name, (body, _) in REFUSED.items()} | ALLOWED
    tests = "".join(f"\ndef test_{name}(tmp_path):\n    {body}\n" for name, body in bodies.items())
    root = write_files(tmp_path_factory.mktemp("guarded"), {"test_all.py": PRELUDE + tests, "pytest.ini": ""})
    run = run_suite(root, "--chroma-isolate", "--strict-markers", PORT=str(shared_server.port))
    assert production_is_unchanged()
    assert not (root / "data").exists()
    return run


@pytest.mark.parametrize("name", REFUSED)
def test_refuses(guarded, name):
    message = guarded.messages[f"test_{name}"]
    assert guarded.outcomes[f"test_{name}"] == "failure"
    assert message.startswith("chroma-lint refused: test_all.py:")
    assert REFUSED[name][1] in message
    assert "Remedy: " in message


@pytest.mark.parametrize("name", [*ALLOWED, "live"])
def test_allows(guarded, name):
    assert guarded.outcomes[f"test_{name}"] == "passed", guarded.messages[f"test_{name}"]


def test_neither_xfail_nor_unittest_hides_a_refusal(guarded):
    assert (guarded.outcomes["test_xfail"], guarded.outcomes["test_unittest"]) == ("failure", "failure")


def test_names_the_line_and_its_callers(guarded):
    line = next(number for number, text in enumerate(PRELUDE.splitlines(), 1) if "test-orphan" in text)
    assert f"test_all.py:{line}: a client" in guarded.messages["test_swallowed"]
    assert f"called from test_all.py:{line + 4}\n" in guarded.messages["test_swallowed"]


LEAK = "import chromadb\nchromadb.PersistentClient('data')\n"
SWALLOW = "import chromadb, contextlib\nwith contextlib.suppress(Exception): chromadb.PersistentClient('data')\n"
PASSING = "def test_nothing(): pass\n"
AT_THE_END = f"def pytest_sessionfinish(session):\n    if hasattr(session.config, 'workerinput'): exec({SWALLOW!r})\n"


def test_refuses_during_collection(tmp_path):
    files = {
        "test_raises.py": LEAK + PASSING,
        "test_swallows.py": SWALLOW + PASSING,
        "test_skips.py": SWALLOW + "import pytest\npytest.skip('no store', allow_module_level=True)\n",
        "test_live.py": "import pytest\npytestmark = [pytest.mark.chroma_live]\n"
        + LEAK.replace("data", "live")
        + PASSING,
    }
    run = run_suite(write_files(tmp_path, files), "--chroma-isolate", "--continue-on-collection-errors")
    errors = dict.fromkeys(["test_raises", "test_swallows", "test_skips"], "error")
    assert run.outcomes == {**errors, "test_nothing": "passed"}
    assert "test_swallows.py:2: a client" in run.messages["test_swallows"]
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(("conftest", "options"), [(LEAK, []), (SWALLOW, []), (AT_THE_END, ["-n", "1"])])
def test_refuses_outside_any_test(tmp_path, conftest, options):
    run = run_suite(
        write_files(tmp_path, {"conftest.py": conftest, "test_a.py": PASSING}), "--chroma-isolate", *options
    )
    assert run.status != 0
    assert "conftest.py:2: a client for" in run.output
    assert not (tmp_path / "data").exists()


def test_guards_a_chromadb_that_was_imported_earlier(tmp_path):
    write_files(tmp_path, {"early.py": "import chromadb", "test_a.py": LEAK})
    assert "test_a.py:2: a client for" in run_suite(tmp_path, "--chroma-isolate", "-p", "early").output


SETTINGS_SUITE = """
    import os, chromadb
    def test_flag(): assert os.environ["TESTING"] == "1" and "UNIT_TEST_MODE" not in os.environ
    def test_named(): chromadb.PersistentClient("data", database="ci-7")
    def test_server(): chromadb.HttpClient("127.0.0.1", int(os.environ["PORT"]))
    def test_memory(): chromadb.EphemeralClient()
"""


@pytest.mark.parametrize(("strict", "outcome"), [(False, "passed"), (True, "failure")])
def test_reads_the_projects_settings(tmp_path, server, strict, outcome):
    settings = f"""
        [tool.chroma-lint]
        flags = ["TESTING"]
        test-names = ["ci-*"]
        disposable-hosts = ["127.0.0.1:{server.port}"]
        require-namespace = {json.dumps(strict)}
        [tool.pytest.ini_options]
        chroma_isolate = true
        chroma_flag_value = "1"
    """
    run = run_suite(
        write_files(tmp_path, {"pyproject.toml": settings, "test_a.py": SETTINGS_SUITE}), PORT=str(server.port)
    )
    assert run.outcomes == {
        "test_flag": "passed",
        "test_named": "passed",
        "test_server": outcome,
        "test_memory": outcome,
    }
