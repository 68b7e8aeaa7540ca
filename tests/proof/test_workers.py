import multiprocessing
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from chroma_lint.proof import jobs, workers
from chroma_lint.proof.bench import Bench
from chroma_lint.python.runners.ecosystem import PythonEcosystem
from tests.support.command import LEAK, command, write
from tests.support.shop import shop

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker inherits the patch")
STUCK_WORKERS = """
import os, sys, threading
from chroma_lint.cli import main
from chroma_lint.proof import bench, jobs

def hang(*arguments):
    os.write(1, b"%d\\n" % os.getpid())
    threading.Event().wait(120)

jobs.WORKERS_AFTER_SECONDS, bench.Bench.perform = -1, hang
sys.exit(main(["check", "--no-cache", "--jobs=2"]))
"""


@pytest.fixture
def started(monkeypatch):
    """The size of each set of workers that is started."""
    counts = []
    monkeypatch.setattr(jobs, "Workers", lambda perform, count: counts.append(count) or workers.Workers(perform, count))
    return counts


@pytest.fixture
def slow_project(here, monkeypatch):
    monkeypatch.setattr(jobs, "WORKERS_AFTER_SECONDS", -1)
    return write(here, shop() | LEAK)


def test_a_small_project_starts_no_workers(here, started, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: next(ticks) / 100))
    write(here, shop() | LEAK)

    assert command("check", "--no-cache", "--jobs=4").status == 1
    assert started == []


@pytest.mark.parametrize("platform", [pytest.param("linux", marks=needs_fork), "darwin"], ids=["fork", "spawn"])
def test_workers_give_the_result_of_one_process(platform, slow_project, started, monkeypatch):
    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform=platform))

    alone, together = (command("sites", "--format=json", "--no-cache", f"--jobs={count}") for count in (1, 2))

    assert together == alone
    assert '"violation"' in alone.out
    assert started == [2]
    assert multiprocessing.active_children() == []


@needs_fork
@pytest.mark.parametrize(
    ("fail", "message"),
    [(lambda: os.kill(os.getpid(), signal.SIGKILL), "a worker process died"), (lambda: 1 / 0, "ZeroDivisionError")],
    ids=["killed", "raises"],
)
def test_a_worker_that_fails_is_an_error_and_spoils_no_later_run(fail, message, slow_project, monkeypatch):
    perform, parent = Bench.perform, os.getpid()

    def fail_once_in_a_worker(bench, job):
        return fail() if os.getpid() != parent and job.files == ("test_store.py",) else perform(bench, job)

    with monkeypatch.context() as patch:
        patch.setattr(Bench, "perform", fail_once_in_a_worker)
        run = command("check", "--jobs=2")

    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert multiprocessing.active_children() == []
    assert command("check", "--jobs=2") == command("check", "--jobs=1", "--no-cache")


@needs_fork
@pytest.mark.parametrize("send", ["killpg", "kill"], ids=["from a terminal", "to the parent alone"])
def test_ctrl_c_leaves_no_worker_behind(send, slow_project):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{STUCK_WORKERS}"
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, **pipes) as parent:
        busy = {int(parent.stdout.readline()) for _ in range(2)}
        getattr(os, send)(parent.pid, signal.SIGINT)
        _, errors = parent.communicate(timeout=60)

    assert (parent.returncode, errors) == (130, b"")
    assert len(busy - {parent.pid}) == 2
    for worker in busy:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


@needs_fork
def test_one_languages_workers_end_while_anothers_run():
    program = (
        "from chroma_lint.proof.workers import Workers\n"
        "class Idle:\n    def finish(self): pass\n"
        "pools = [Workers(Idle(), 2) for _ in range(2)]\n"
        "for pool in pools:\n    pool.close(at_once=False)\n"
    )
    assert subprocess.run([sys.executable, "-c", program], timeout=120, check=False).returncode == 0


@needs_fork
def test_a_worker_judges_the_stubs_and_notes_what_it_read(slow_project, monkeypatch):
    stub = 'import sys\nfrom unittest.mock import Mock\n\nsys.modules["{}"] = Mock()\n'
    guard = 'import pytest\n\n\ndef test_it():\n    pytest.importorskip("redis")\n'
    write(slow_project, {"other/conftest.py": stub.format("redis"), "other/test_guard.py": guard})
    stub_events, parent = PythonEcosystem.stub_events, os.getpid()

    def only_in_a_worker(ecosystem, flag_word):
        assert os.getpid() != parent
        return stub_events(ecosystem, flag_word)

    with monkeypatch.context() as patch:
        patch.setattr(PythonEcosystem, "stub_events", only_in_a_worker)
        together = command("check", "--jobs=2")

    assert "CHR101" in together.out
    assert together == command("check", "--jobs=1", "--no-cache")
    write(slow_project, {"other/conftest.py": stub.format("kombu")})
    assert "CHR101" not in command("check", "--jobs=2").out
