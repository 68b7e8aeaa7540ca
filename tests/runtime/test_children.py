"""A Python program that a test starts is guarded like the test, and its refusal fails the test."""

import json
import os
import sysconfig
import venv

import pytest

from tests.support.suites import run_suite, write_files

WORKER = """
    import contextlib, os, sys

    def write(database="default_database"):
        import chromadb
        with contextlib.suppress(Exception):
            client = chromadb.HttpClient("127.0.0.1", PORT, database=database)
            client.get_or_create_collection("from-a-child")

    if __name__ == "__main__":
        write(*sys.argv[1:])
"""
PRELUDE = """\
import asyncio, concurrent.futures, multiprocessing, os, subprocess, sys, pytest
from unittest import mock
import worker

PYTHON = sys.executable
WORKER = [PYTHON, "worker.py"]

def python(code, **more):
    return subprocess.check_output([PYTHON, '-c', code], **more)

def in_process(method):
    child = multiprocessing.get_context(method).Process(target=worker.write)
    child.start()
    child.join()

async def in_loop():
    await (await asyncio.create_subprocess_exec(*WORKER)).wait()

@pytest.fixture(scope="session")
def pool():
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool

@pytest.mark.chroma_live
def test_live(pool):
    pool.submit(worker.write, "live").result()

def test_pool_of_a_live_test(pool):
    pool.submit(worker.write).result()
"""
REFUSED = {
    "subprocess": "subprocess.run(WORKER)",
    "empty_environment": "subprocess.run(WORKER, env={})",
    "isolated_interpreter": "subprocess.run([PYTHON, '-I', 'worker.py'])",
    "shell_with_its_own_path": "os.environ.pop('CHROMA_LINT_GUARD'); os.system(f'PYTHONPATH=. {PYTHON} worker.py')",
    "other_interpreter": "subprocess.run([os.environ['OTHER'], 'worker.py'], env={'PYTHONPATH': os.environ['SITE']})",
    "grandchild": "subprocess.run([PYTHON, '-c', f'import subprocess; subprocess.run({WORKER}, env={{}})'])",
    "asyncio": "asyncio.run(in_loop())",
    "posix_spawn": "os.waitpid(os.posix_spawn(PYTHON, WORKER, {}), 0)",
    "fork": "in_process('fork')",
    "spawn": "with mock.patch.dict(os.environ, clear=True): in_process('spawn')",
    "system_in_a_pool": "with multiprocessing.Pool(1) as pool: pool.map(os.system, [f'{PYTHON} worker.py'])",
    "forkserver": "in_process('forkserver')",
}
ALLOWED = {
    "test_database": "subprocess.run([*WORKER, 'child_test'])",
    "temp_directory": "python(f'import chromadb; chromadb.PersistentClient({str(tmp_path)!r})')",
    "own_sitecustomize": "assert python('', env={'PYTHONPATH': 'custom'}).strip() == b'mine'",
    "no_chromadb": "assert b'chromadb' not in python('import sys; print(*sys.modules)')",
}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, shared_server, stock):
    production_is_unchanged = stock()
    shared_server.admin().create_database("live")
    other = tmp_path_factory.mktemp("other")
    venv.create(other, symlinks=True)
    tests = "".join(f"\ndef test_{name}(tmp_path):\n    {body}\n" for name, body in (REFUSED | ALLOWED).items())
    files = {
        "test_all.py": PRELUDE + tests,
        "worker.py": WORKER.replace("PORT", str(shared_server.port)),
        "custom/sitecustomize.py": "print('mine')",
        "pytest.ini": "",
    }
    root = write_files(tmp_path_factory.mktemp("children"), files)
    run = run_suite(root, "--chroma-isolate", OTHER=str(other / "bin/python"), SITE=sysconfig.get_path("purelib"))
    assert production_is_unchanged()
    assert list(shared_server.contents("live")) == list(shared_server.contents("child_test")) == ["from-a-child"]
    return run


@pytest.mark.parametrize("name", [*REFUSED, "pool_of_a_live_test"])
def test_refuses(guarded, name):
    assert guarded.outcomes[f"test_{name}"] == "failure"
    message = guarded.messages[f"test_{name}"]
    assert message.startswith("chroma-lint refused: worker.py:6: a client for default_tenant/default_database")
    assert "in a child process" in message


@pytest.mark.parametrize("name", [*ALLOWED, "live"])
def test_allows(guarded, name):
    assert guarded.outcomes[f"test_{name}"] == "passed", guarded.messages[f"test_{name}"]


LEAK = "import chromadb\nchromadb.PersistentClient('data')\n"
START = "import subprocess, sys\ndef test_start(): subprocess.run([sys.executable, 'leak.py'])\n"


def test_a_child_of_an_xdist_worker_fails_its_own_test_and_is_recorded(tmp_path):
    write_files(tmp_path, {"leak.py": LEAK, "test_a.py": START + "def test_other(): pass\n"})
    run = run_suite(tmp_path, "--chroma-record=run.json", "-n", "1")
    assert run.outcomes == {"test_start": "failure", "test_other": "passed"}
    assert "outside any test" not in run.output
    (client,) = json.loads((tmp_path / "run.json").read_text())["clients"]
    assert (client["site"], client["test"], client["isolated"]) == ("leak.py:2", "test_a.py::test_start", False)
    assert not os.path.exists(tmp_path / "data")


def test_a_live_module_may_start_a_child_as_it_is_imported(tmp_path):
    module = (
        f"import pytest\npytestmark = pytest.mark.chroma_live\n{START}test_start()\ndel test_start\ndef test_a(): 0"
    )
    run = run_suite(write_files(tmp_path, {"leak.py": LEAK, "test_a.py": module}), "--chroma-isolate")
    assert (run.outcomes, (tmp_path / "data").exists()) == ({"test_a": "passed"}, True)
