"""A name or a path that looks like the tests' own is theirs only if production doesn't use it."""

import tempfile

import chromadb
import pytest

from tests.support.suites import run_suite, write_files

APP = """
    import os, chromadb

    def experiments():
        return chromadb.HttpClient("127.0.0.1", int(os.environ.get("PORT", 8000)), database="ab_testing")

    def memories():
        return chromadb.PersistentClient("FIXED/memories")

    def helper_for_tests():
        return chromadb.HttpClient("127.0.0.1", int(os.environ.get("PORT", 8000)), database="helper_test")

    def library_function():
        return chromadb.HttpClient("127.0.0.1", int(os.environ.get("PORT", 8000)), database="tests_taken")

    def main():
        experiments(), memories()
"""
SUITE = """
    import os, tempfile, chromadb, app

    def connect(database):
        return chromadb.HttpClient("127.0.0.1", int(os.environ["PORT"]), database=database)

    def test_productions_database(): app.experiments().create_collection("orphan")
    def test_productions_directory(): app.memories().create_collection("orphan")
    def test_library(): app.library_function().delete_collection("notes")
    def test_name_from_outside(): connect(os.environ["FULL"]).delete_collection("notes")
    def test_assigned(): client = connect("own_test"); client.database = os.environ["FULL"]; client.list_collections()

    def test_own_database(): connect("own_test").delete_collection("notes")
    def test_helper(): app.helper_for_tests().get_or_create_collection("notes")
    def test_new_name_from_outside(): connect(os.environ["NEW"]).get_or_create_collection("notes")
    def test_own_fixed_directory(): chromadb.PersistentClient("FIXED/scratch")
    def test_among_the_tests(): chromadb.PersistentClient("tests/output/db")
    def test_mkdtemp(): chromadb.PersistentClient(tempfile.mkdtemp(dir="FIXED"))
"""
REFUSED = {
    "test_productions_database": "which production opens at app.py:4",
    "test_productions_directory": "in the directory",
    "test_name_from_outside": "nothing but its name says that it is the tests'",
    "test_library": "which holds data",
    "test_assigned": "list_collections() on default_tenant/lab_tests",
}
ALLOWED = ("own_database", "helper", "new_name_from_outside", "own_fixed_directory", "among_the_tests", "mkdtemp")


@pytest.fixture
def run(tmp_path, server):
    for name in ("ab_testing", "lab_tests", "tests_taken", "own_test"):
        server.admin().create_database(name)
        server.client(name).create_collection("notes")
    with tempfile.TemporaryDirectory(dir="/tmp") as fixed:
        files = {"app.py": APP, "tests/test_a.py": SUITE, "pytest.ini": "[pytest]\npythonpath = ."}
        write_files(tmp_path, {name: text.replace("FIXED", fixed) for name, text in files.items()})
        with chromadb.PersistentClient(f"{fixed}/memories") as memories:
            memories.create_collection("notes")
        environment = {"PORT": str(server.port), "FULL": "lab_tests", "NEW": "ci_test"}
        yield lambda *arguments: run_suite(tmp_path, "--chroma-isolate", *arguments, **environment)
        with chromadb.PersistentClient(f"{fixed}/memories") as memories:
            assert [collection.name for collection in memories.list_collections()] == ["notes"]


def test_production_keeps_its_look_alikes_and_tests_keep_theirs(run, server):
    first = run()
    assert first.outcomes == dict.fromkeys(REFUSED, "failure") | {f"test_{name}": "passed" for name in ALLOWED}
    for name, complaint in REFUSED.items():
        assert complaint in first.messages[name]
    assert list(server.contents("ab_testing")) == list(server.contents("lab_tests")) == ["notes"]
    assert run("-k", "new_name").outcomes == {"test_new_name_from_outside": "passed"}


def test_the_remedy_works(run, tmp_path):
    write_files(tmp_path, {"chroma-lint.toml": 'test-names = ["lab_tests"]'})
    assert run("-k", "test_name_from_outside").outcomes == {"test_name_from_outside": "passed"}


def test_a_project_that_cannot_be_analysed_shows_nothing(run, tmp_path):
    write_files(tmp_path, {"chroma-lint.toml": 'select = ["CHR777"]'})
    assert "can't be analysed" in run("-k", "own_database").messages["test_own_database"]
