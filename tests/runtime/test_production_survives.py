import signal
import subprocess

import chromadb
import pytest

from tests.support.suites import clean_environment, pytest_command, run_suite, write_files

APP = """
    import os
    import chromadb

    def connect():
        names = {"tenant": "test_tenant", "database": "notes"} if os.environ.get("UNIT_TEST_MODE") == "true" else {}
        if "STORE" in os.environ:
            return chromadb.PersistentClient(os.environ["STORE"], **names)
        return chromadb.HttpClient("127.0.0.1", int(os.environ["PORT"]), **names)

    client = connect()

    def add(key):
        client.get_or_create_collection("notes").add(ids=[key], documents=[key], embeddings=[[0.5, 0.5]])
"""
ONE_TEST = "import app\ndef test_add():\n    app.add('new')\n"
CONFIGURED = "[pytest]\nchroma_isolate = true\n"


def test_without_the_plugin_this_suite_changes_production(tmp_path, server, production_is_unchanged):
    write_files(tmp_path, {"app.py": APP, "test_app.py": ONE_TEST})
    assert run_suite(tmp_path, PORT=str(server.port)).status == 0
    assert not production_is_unchanged()


@pytest.mark.parametrize("inherited", [{}, {"UNIT_TEST_MODE": "false"}])
def test_a_suite_started_without_the_flag(tmp_path, server, production_is_unchanged, inherited):
    write_files(
        tmp_path, {"app.py": APP, "test_app.py": ONE_TEST, "conftest.py": "import app", "pytest.ini": CONFIGURED}
    )
    assert run_suite(tmp_path, PORT=str(server.port), **inherited).outcomes == {"test_add": "passed"}
    assert server.contents("notes", "test_tenant") == {"notes": [("new", "new")]}
    assert production_is_unchanged()


def test_a_suite_killed_midway(tmp_path, server, production_is_unchanged):
    test = ONE_TEST + "    print('written', flush=True)\n    input()\n"
    write_files(tmp_path, {"app.py": APP, "test_app.py": test, "pytest.ini": CONFIGURED})
    environment = clean_environment(PORT=str(server.port))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(pytest_command("-s"), cwd=tmp_path, env=environment, **pipes) as suite:
        assert any("written" in line for line in suite.stdout)
        suite.send_signal(signal.SIGKILL)
        assert suite.wait() == -signal.SIGKILL
    assert server.contents("notes", "test_tenant") == {"notes": [("new", "new")]}
    assert production_is_unchanged()


RACE = """
    import os, pathlib, time
    import chromadb, pytest

    # All four workers connect in the same instant.
    pathlib.Path("ready-" + os.environ["PYTEST_XDIST_WORKER"]).touch()
    deadline = time.monotonic() + 120
    while len(list(pathlib.Path().glob("ready-*"))) < 4 and time.monotonic() < deadline:
        time.sleep(0.003)
    import app

    @pytest.mark.parametrize("number", range(8))
    def test_add(number):
        assert (app.client.tenant, app.client.database) == ("test_tenant", "notes")
        if "PORT" in os.environ:
            app.add(str(number))
"""


def test_four_workers_race_to_a_server(tmp_path, server, production_is_unchanged):
    write_files(tmp_path, {"app.py": APP, "test_app.py": RACE})
    run = run_suite(tmp_path, "--chroma-isolate", "-n", "4", PORT=str(server.port))
    assert list(run.outcomes.values()) == ["passed"] * 8, run.output
    assert len(server.contents("notes", "test_tenant")["notes"]) == 8
    assert production_is_unchanged()


def test_four_workers_race_to_a_new_directory(tmp_path):
    write_files(tmp_path, {"app.py": APP, "test_app.py": RACE, "pytest.ini": CONFIGURED})
    run = run_suite(tmp_path, "-n", "4", STORE="data")
    assert list(run.outcomes.values()) == ["passed"] * 8, run.output
    assert chromadb.PersistentClient(tmp_path / "data", tenant="test_tenant", database="notes").count_collections() == 0
