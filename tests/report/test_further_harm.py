"""A baseline admits the harm that there was, and no more."""

import json
import re
import shutil

import pytest

from chroma_lint.proof import allowances
from tests.support.command import REPOSITORY, command, reported, write

FILE = "chroma-lint-baseline.json"
SHARED = """
import chromadb

client = chromadb.PersistentClient("data")
notes = client.get_or_create_collection("notes")
"""
LAZY = """
import functools
import chromadb

@functools.cache
def connect():
    return chromadb.PersistentClient("data")

def collection(name="notes"):
    return connect().get_or_create_collection(name)
"""
ADD = 'store.notes.add(ids=["1"])'


def a_test(body, name="test_new"):
    """The body is on line 5."""
    return f"import store\n\n\ndef {name}():\n    {body}\n"


def record(*arguments):
    run = command("check", "--write-baseline", *arguments)
    assert run.status == 0, run.err


def admitted(root):
    entries = json.loads((root / FILE).read_text())["findings"]
    return {by: text.split()[0] for entry in entries for by, text in entry.get("admits", {}).items()}


@pytest.fixture
def adopted(here):
    write(here, {"store.py": SHARED, "test_old.py": a_test(ADD, "test_add"), "test_idle.py": a_test("pass")})
    record()
    return here


def test_only_harm_is_listed(adopted):
    assert admitted(adopted) == {"creating the collection notes": "writes", "test_old.py::test_add": "writes"}
    assert reported() == []


@pytest.mark.parametrize(
    "body",
    [
        ADD,
        'store.client.delete_collection("notes")',
        'store.notes.delete(ids=["1"])',
        'store.client.get_or_create_collection("scratch")',
        'store.client.get_collection("notes").upsert(ids=["1"])',
        '[each.delete(ids=["1"]) for each in store.client.list_collections()]',
        '"notes" in store.client.list_collections() and store.notes.delete(ids=["1"])',
        'import vendor; vendor.retry(store.client.delete_collection, "notes")',
        'import vendor; vendor.Index(store.notes).as_writer().insert("a")',
        'import vendor; vendor.create_agent(store.notes).ask("a")',
    ],
)
def test_a_further_test_that_writes_or_deletes_is_a_finding(adopted, body):
    write(adopted, {"test_new.py": a_test(body)})
    assert reported() == reported("test_new.py") == ["test_new.py:5: CHR001"]
    assert reported("store.py") == ["store.py:4: CHR001"]
    assert reported("test_old.py") == []
    assert "test_new.py::test_new" in command("check").out
    record()
    assert reported() == []


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        "store.notes.count()",
        "store.client.heartbeat(); print(store.notes)",
        "import vendor; vendor.show(store.notes.get())",
        "import vendor; vendor.retry(store.notes.count)()",
        'store.client.get_or_create_collection("notes").query(query_texts=["a"])',
    ],
)
def test_one_that_only_imports_or_reads_is_none(adopted, body):
    write(adopted, {"test_new.py": a_test(body)})
    assert reported() == []


INDEX = SHARED + "import vendor\nindex = vendor.Index(notes)\n"
LANGCHAIN = 'from langchain_chroma import Chroma\ndb = Chroma(persist_directory="data")\n'
HEIR = SHARED + "import vendor\nclass Mine(vendor.Base):\n    pass\nindex = Mine(notes)\n"


@pytest.mark.parametrize(
    ("module", "body"),
    [
        (INDEX, 'store.index.remember("a")'),
        (INDEX, 'store.index["a"] = "b"'),
        (INDEX, "import other; other.fill(store.index)"),
        (HEIR, 'store.index.remember("a")'),
        (SHARED + "import vendor\nindex = vendor.Index()\nindex.source = notes\n", "store.index.sync()"),
        (SHARED + "import vendor\nvendor.configure(client)\n", 'import vendor; vendor.remember("a")'),
        (SHARED, "import types, vendor; vendor.run(types.SimpleNamespace(stores=[store.client]))"),
        (SHARED, 'import tenacity; tenacity.Retrying()(store.notes.add, ids=["1"])'),
        (SHARED, 'import sched; sched.scheduler().enter(0, 1, store.notes.add, (["1"],))'),
        (SHARED, 'import vendor; getattr(store.notes, vendor.name())(ids=["1"])'),
        (SHARED, 'store.client._server._add(["1"])'),
        (LANGCHAIN, 'store.db.as_retriever().vectorstore.add_texts(["a"])'),
        (LANGCHAIN + 'class Mine(Chroma):\n    pass\ndb = Mine(persist_directory="own")\n', "store.db.add_texts([])"),
        ('from vendor.chroma import Store\ndb = Store("data")\n', 'store.db.remember("a")'),
        ('import vendor\ndb = vendor.open(provider="chroma")\n', 'store.db.remember("a")'),
        ("from vendor import ChromaClient\ndb = ChromaClient()\n", 'store.db.get_and_purge("a")'),
    ],
)
def test_code_without_a_model_may_write_whatever_it_is_called(here, module, body):
    write(here, {"store.py": module, "test_old.py": a_test("pass")})
    record()
    write(here, {"test_new.py": a_test(body)})
    assert [each.partition(" ")[0] for each in reported()] == ["test_new.py:5:"]
    record()
    assert reported() == []


def test_delegating_lies_between_writing_and_deleting(adopted):
    delegates = "import vendor; vendor.Index(store.notes).erase()"
    write(adopted, {"test_old.py": a_test(f"{ADD}; {delegates}", "test_add")})
    assert "may write or delete through the client at store.py:4" in command("check", "--format=concise").out
    record()
    assert admitted(adopted)["test_old.py::test_add"] == "delegates"
    write(adopted, {"test_old.py": a_test(ADD, "test_add")})
    assert reported() == []
    write(adopted, {"test_old.py": a_test(f'{delegates}; store.notes.delete(ids=["1"])', "test_add")})
    assert reported() == ["test_old.py:5: CHR001"]


def test_reading_through_a_wrapper_is_no_harm(here):
    write(here, {"store.py": LANGCHAIN, "test_old.py": a_test("pass")})
    record()
    reads = 'store.db.similarity_search("a")[0].page_content.split(); store.db.as_retriever().invoke("a")'
    write(here, {"test_new.py": a_test(reads)})
    assert reported() == []


@pytest.mark.parametrize(
    ("package", "made", "use"),
    [
        ("chromadb", 'new vendor.Index(new lib.ChromaClient({ host: "db" }))', 'db.remember("a")'),
        ("chromadb", 'new lib.ChromaClient({ host: "db" })', "vendor.retry(db.deleteCollection.bind(db))"),
        ("chromadb", 'new lib.ChromaClient({ host: "db" })', "db[vendor.name()]({})"),
        ("@mastra/chroma", 'new lib.ChromaVector({ host: "db" })', "db.truncateIndex({})"),
        ("vendor-chroma", 'new lib.Store("a")', 'db.remember("a")'),
    ],
)
def test_javascript_without_a_model(here, package, made, use):
    vendor = 'import * as vendor from "vendor";\n'
    head = vendor + 'import { test } from "node:test";\nimport { db } from "./store.mjs";\n'
    store = f'{vendor}import * as lib from "{package}";\nexport const db = {made};\n'
    write(here, {"package.json": '{"scripts": {"test": "node --test"}}', "store.mjs": store, "a.test.mjs": head})
    record()
    write(here, {"a.test.mjs": head + f'test("new", () => {use});\n'})
    assert [each.partition(" ")[0] for each in reported()] == ["a.test.mjs:4:"]


def test_a_client_that_is_built_on_first_use(here):
    write(here, {"store.py": LAZY, "test_old.py": a_test('store.collection().add(ids=["1"])')})
    record()
    write(here, {"test_new.py": a_test("store.collection().count()")})
    assert reported() == []
    write(here, {"test_new.py": a_test('store.collection("mine").count()')})
    assert reported() == ["test_new.py:5: CHR001"]


def test_an_admitted_test_may_not_go_on_to_delete(adopted):
    write(adopted, {"test_old.py": a_test('store.notes.add(ids=["2"], documents=["a"])', "test_add")})
    assert reported() == []
    write(adopted, {"test_old.py": a_test('store.client.delete_collection("notes")', "test_add")})
    assert reported() == ["test_old.py:5: CHR001"]


def test_a_write_on_import_is_listed_once(here):
    write(here, {"store.py": SHARED + 'notes.add(ids=["0"])\n', "test_a.py": a_test("pass")})
    record()
    assert admitted(here) == {"creating the collection notes": "writes", "importing store.py": "writes"}
    write(here, {"test_b.py": a_test("pass"), "test_c.py": "def test_c():\n    import store\n"})
    assert reported() == []
    write(here, {"test_b.py": f"import store\n{ADD}\ndef test_b(): pass\n"})
    assert reported() == ["test_b.py:2: CHR001"]


def test_harm_in_a_fixture_shows_at_the_test_or_at_the_fixture(adopted):
    fixture = f"import pytest, store\n\n@pytest.fixture\ndef filled():\n    {ADD}\n"
    write(adopted, {"conftest.py": fixture, "test_new.py": "def test_new(filled):\n    pass\n"})
    assert reported() == ["test_new.py:1: CHR001"]
    assert reported("conftest.py") == ["conftest.py:5: CHR001"]


@pytest.mark.parametrize(
    "files",
    [
        {"test_old.py": a_test(ADD, "test_renamed")},
        {"test_old.py": a_test(ADD.replace('"', "'") + "\n    assert True", "test_renamed")},
        {"test_old.py": "", "test_moved.py": a_test(ADD, "test_renamed")},
        {"test_old.py": "", "test_moved.py": a_test('store.notes.add(ids=["2"])', "test_add")},
        {"test_old.py": f"import store\nclass TestNotes:\n    def test_add(self):\n        {ADD}\n"},
        {"test_old.py": ""},
    ],
)
def test_renaming_moving_or_removing_a_test_is_no_chore(adopted, files):
    write(adopted, files)
    assert reported() == []


@pytest.mark.parametrize(
    "files",
    [
        {"test_old.py": "", "test_new.py": a_test('store.notes.upsert(ids=["9"])')},
        {"test_old.py": "", "test_new.py": a_test('store.notes.delete(ids=["1"])', "test_add")},
        {"test_old.py": a_test("pass", "test_add"), "test_new.py": a_test(ADD)},
        {"test_old.py": a_test(ADD, "test_renamed"), "test_new.py": a_test(ADD)},
    ],
    ids=["another test", "worse", "the old one is cured", "two for one"],
)
def test_a_new_test_cannot_take_an_old_ones_place(adopted, files):
    write(adopted, files)
    assert len(reported()) == 1


BUSY = "def busy():\n        " + "len(str(abs(int(store.notes.count())))); " * 40 + "\n    " + "busy(); " * 250
UNFOLLOWED = {
    "code in a string": 'exec(open("/srv/steps").read())',
    "an import by name": "import importlib, vendor; importlib.import_module(vendor.name()).run()",
    "a long call": "import jobs; jobs.run()",
}
JOBS = {"jobs.py": f"import store\ndef run():\n    {BUSY}{ADD}\n"}


@pytest.mark.parametrize("way", UNFOLLOWED)
def test_a_further_test_that_cannot_be_followed_is_a_finding_once(adopted, way):
    write(adopted, {"test_new.py": a_test(UNFOLLOWED[way]), **JOBS})
    (finding,) = reported()
    assert re.fullmatch(r"test_new.py:\d: CHR001", finding)
    assert reported("test_new.py") == [finding]
    record()
    assert admitted(adopted)["test_new.py::test_new"] == "unknown"
    write(adopted, {"test_new.py": "\n" + a_test(UNFOLLOWED[way], "test_renamed")})
    assert reported() == []


def test_a_long_test_that_cannot_get_at_the_client_is_none(adopted):
    write(adopted, {"test_new.py": a_test(BUSY.replace("store.notes.count()", "1") + "pass")})
    assert reported() == []


@pytest.mark.parametrize(
    "files",
    [
        {"store.py": SHARED + 'exec(open("/srv/steps").read())\n'},
        {"conftest.py": "import pytest, store\n@pytest.fixture(autouse=True)\ndef steps():\n    exec(input())\n"},
    ],
    ids=["on import", "in a fixture"],
)
def test_set_up_that_cannot_be_followed_is_listed_once(adopted, files):
    write(adopted, files)
    assert len(reported()) == 1
    record()
    write(adopted, {"test_new.py": a_test("store.notes.count()")})
    assert reported() == []


def test_a_file_that_there_were_no_steps_for_admits_the_tests_that_it_had(adopted, monkeypatch):
    monkeypatch.setattr(allowances, "MAX_STEPS", 0)
    padding = "#" * 30_000 + "\n"
    late = padding * 2 + a_test(ADD, "test_first") + a_test(ADD, "test_second")
    write(adopted, {"test_big.py": padding + a_test(ADD), "test_late.py": late})
    record()
    assert admitted(adopted)["test_late.py"] == "unknown"
    write(adopted, {"test_late.py": late + "    assert True\n"})
    assert reported() == []
    write(adopted, {"test_late.py": late + a_test(ADD)})
    assert reported() == ["test_late.py:1: CHR001"]


def test_a_noqa_at_the_test_accepts_it(adopted):
    write(adopted, {"test_new.py": a_test(ADD + "  # noqa: CHR001")})
    assert reported() == []
    assert "1 silenced by noqa" in command("check").out


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ('"data", database="unit_test" if os.getenv("UNIT_TEST_MODE") else "default_database"', "CHR005"),
        ('"data", database="live"', "CHR003"),
        ('"data", database=open("/etc/name").read()', "CHR002"),
    ],
)
def test_the_other_rules_about_a_store(here, arguments, code):
    write(here, {"store.py": "import os" + SHARED.replace('"data"', arguments), "test_old.py": a_test(ADD)})
    record()
    write(here, {"test_new.py": a_test(ADD)})
    assert reported() == [f"test_new.py:5: {code}"]


def test_a_further_test_that_gets_to_a_destructive_call(here):
    write(here, {"store.py": SHARED + "def wipe():\n    client.reset()\n", "test_old.py": a_test("store.wipe()")})
    record()
    write(here, {"test_new.py": a_test("store.wipe()")})
    assert reported() == ["test_new.py:5: CHR001", "test_new.py:5: CHR006"]


def test_javascript(here):
    def tests(*titles):
        call = '() => client.deleteCollection({ name: "notes" })'
        head = 'import { test } from "node:test";\nimport { client } from "./store.mjs";\n'
        return {"a.test.mjs": head + "".join(f'test("{title}", {call});\n' for title in titles)}

    store = 'import { ChromaClient } from "chromadb";\nexport const client = new ChromaClient({ host: "db" });\n'
    write(here, {"package.json": '{"scripts": {"test": "node --test"}}', "store.mjs": store, **tests("wipes")})
    record()
    assert admitted(here) == {"a.test.mjs > wipes": "deletes"}
    write(here, tests("wipes the notes"))
    assert reported() == []
    write(here, tests("wipes", "wipes again"))
    assert reported() == ["a.test.mjs:4: CHR001"]
    empties = 'test("empties", async () => { for (const each of await client.listCollections()) each.delete({}); });'
    write(here, {"a.test.mjs": tests("wipes")["a.test.mjs"] + empties})
    assert reported() == ["a.test.mjs:4: CHR001"]


def test_writing_for_some_tests_admits_no_others(adopted):
    write(adopted, {"test_a.py": a_test(ADD), "test_b.py": a_test(ADD)})
    record("test_a.py")
    assert reported() == ["test_b.py:5: CHR001"]


def test_a_file_of_version_1_admits_what_it_did_until_it_is_upgraded(here):
    """chroma-lint 0.1.0 wrote the fixture's baseline."""
    shutil.copytree(REPOSITORY / "fixtures/baseline-version-1", here, dirs_exist_ok=True)
    old = json.loads((here / FILE).read_text())
    new_test = 'from app.store import client\n\n\ndef test_new():\n    client.delete_collection("notes")\n'
    write(here, {"tests/test_new.py": new_test})
    run = command("check")
    assert (old["version"], run.status) == (1, 0)
    assert "(4 in the baseline)" in run.out
    assert "`--write-baseline` upgrades it" in run.out

    (here / "tests/test_new.py").unlink()
    record()
    new = json.loads((here / FILE).read_text())
    assert new["version"] == 2
    assert [{key: entry[key] for key in entry if key != "admits"} for entry in new["findings"]] == old["findings"]
    assert "upgrades" not in command("check").out
    write(here, {"tests/test_new.py": new_test})
    assert reported() == ["tests/test_new.py:5: CHR001"]
