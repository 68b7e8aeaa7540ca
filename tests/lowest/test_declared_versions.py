"""A short use of each dependency. CI also runs this folder with the lowest versions that pyproject.toml allows."""

import sys

import pytest

from benchmarks.editor_client import editor_on
from tests.support.command import LEAK, STORE, command, process, reported, write
from tests.support.suites import run_suite

SUITE = """\
    import subprocess, sys, chromadb

    def fill(client):
        client.get_or_create_collection("notes").add(ids=["a"], embeddings=[[1.0, 2.0]])

    def test_memory(): fill(chromadb.EphemeralClient())
    def test_temp(tmp_path): fill(chromadb.PersistentClient(str(tmp_path)))
    def test_test_database(): fill(chromadb.PersistentClient("data", database="app_test"))
    def test_computed_name(): fill(chromadb.PersistentClient("data", database=f"test_{sys.maxsize:x}"[::-1]+"_test"))
    def test_fixture(chroma_client): fill(chroma_client)

    def test_default(): fill(chromadb.PersistentClient("data"))
    def test_moved(): chromadb.PersistentClient("data", database="app_test").set_database("default_database")
    def test_reset(): chromadb.PersistentClient("data", database="app_test").reset()
    def test_child(): subprocess.run([sys.executable, "-c", "import chromadb; chromadb.PersistentClient('data')"])
"""


def test_the_plugin(here):
    run = run_suite(write(here, {"test_a.py": SUITE, "pytest.ini": ""}), "--chroma-isolate")
    refused = {name for name, message in run.messages.items() if message.startswith("chroma-lint refused")}
    assert refused == {"test_default", "test_moved", "test_reset", "test_child"}, run.output
    assert list(run.outcomes.values()).count("passed") == 5, run.output


def test_a_python_project_with_settings_in_files(here):
    store = """\
        import os, chromadb, dotenv, yaml
        dotenv.load_dotenv()
        def connect():
            return chromadb.PersistentClient(yaml.safe_load(open("app.yml"))["path"], database=os.environ["NAME"])
    """
    write(here, {**LEAK, "store.py": store, "app.yml": "path: data", ".env": "NAME=default_database"})
    assert reported() == ["store.py:4: CHR001"]


@pytest.mark.parametrize("suffix", ["js", "ts"])
def test_a_vitest_project(here, suffix):
    files = {
        "package.json": '{"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "3", "chromadb": "3"}}',
        "tsconfig.json": '{"compilerOptions": {/* none */},}',
        f"a.test.{suffix}": 'import { ChromaClient } from "chromadb";\nimport { test } from "vitest";\n'
        'test("a", () => { new ChromaClient(); });\n',
    }
    write(here, files)
    assert reported() == [f"a.test.{suffix}:3: CHR001"]


def test_the_fix(here):
    write(here, LEAK)
    assert (command("check", "--fix").status, reported()) == (0, [])


def test_the_language_server(here):
    with editor_on(write(here, LEAK)) as editor:
        (diagnostic,) = editor.edit("store.py", STORE)
        params = {"textDocument": {"uri": editor.uri("store.py")}, "range": diagnostic["range"]}
        actions = editor.request("textDocument/codeAction", {**params, "context": {"diagnostics": [diagnostic]}})
    assert [action["title"].split()[:2] for action in actions] == [["Fix", "CHR001"], ["Silence", "CHR001"]]


def test_flake8(here):
    write(here, LEAK)
    assert "store.py:5:12: CHR001" in process(sys.executable, "-m", "flake8", "--select=CHR").out
