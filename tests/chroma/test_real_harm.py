"""Each project is checked, and then its suite really runs beside production's data."""

import sqlite3
import tempfile
from contextlib import closing

import chromadb
import pytest

from tests.support.command import reported
from tests.support.suites import run_suite, write_files

APP = """
    import chromadb

    def connect(path={path!r}):
        return chromadb.PersistentClient(path, database={database!r})

    if __name__ == "__main__":
        connect()
"""
IMPORTS = "import os, shutil, subprocess, pathlib, chromadb, pytest, app\n"
DROP = "def test_it():\n    app.connect().delete_collection('notes')\n"


def seed(path, database):
    settings = chromadb.Settings(is_persistent=True, persist_directory=str(path), anonymized_telemetry=False)
    if database != chromadb.DEFAULT_DATABASE:
        chromadb.AdminClient(settings).create_database(database)
    with chromadb.Client(settings, database=database) as client:
        client.create_collection("notes")


def has_notes(path):
    if not (path / "chroma.sqlite3").exists():
        return False
    with closing(sqlite3.connect(path / "chroma.sqlite3")) as store:
        return store.execute("SELECT name FROM collections").fetchall() == [("notes",)]


def check_and_run(root, test, path="data", database=chromadb.DEFAULT_DATABASE):
    """The codes that are reported, and whether production's collection outlives the suite."""
    app = APP.format(path=path, database=database)
    write_files(root, {"app.py": app, "tests/test_it.py": IMPORTS + test, "pytest.ini": "[pytest]\npythonpath = ."})
    codes = [finding.rpartition(" ")[2] for finding in reported("--no-cache")]
    seed(root / path, database)
    run = run_suite(root)
    assert run.outcomes == {"test_it": "passed"}, run.output
    return codes, has_notes(root / path)


def test_a_shared_database_whose_name_says_testing(here):
    assert check_and_run(here, DROP, database="ab_testing") == (["CHR003"], False)


def test_production_under_the_temporary_directory(here):
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        assert check_and_run(here, DROP, path=directory) == (["CHR001"], False)


@pytest.mark.parametrize("line", ["shutil.rmtree('data')", "subprocess.run('rm -rf data/*', shell=True)"])
def test_deleting_the_directory(here, line):
    assert check_and_run(here, f"def test_it():\n    {line}\n") == (["CHR006"], False)


def test_resetting_the_client_inside_a_wrapper(here):
    test = """from langchain_chroma import Chroma
def test_it():
    Chroma("other", persist_directory="data", client_settings=chromadb.Settings(allow_reset=True))._client.reset()
"""
    assert check_and_run(here, test) == (["CHR001", "CHR006"], False)


def test_a_skip_on_a_file_of_this_machine(here):
    skip = "@pytest.mark.skipif(not os.path.exists('/bin/sh'), reason='machine')\n"
    assert check_and_run(here, skip + DROP) == (["CHR001"], False)


def test_a_directory_of_the_tests_own(here):
    test = """def test_it():
    own = pathlib.Path(__file__).parent / "output" / "db"
    app.connect(str(own)).create_collection("other")
    shutil.rmtree(own)
"""
    assert check_and_run(here, test) == ([], True)
