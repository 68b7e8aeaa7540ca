"""Jobs that are forked from a process which has checked the project before."""

import asyncio
import os
import signal
import sys
import time
from functools import partial

import pytest

from chroma_lint.editor.jobs import check_projects, rehearse
from chroma_lint.editor.processes import JobFailed
from chroma_lint.editor.rehearsal import Rehearsed, Stage
from chroma_lint.editor.snapshot import Buffer, EditorSnapshot
from tests.support.command import write
from tests.support.shop import shop

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it can't fork")


def test_a_job_sees_unsaved_text_and_files_that_changed_since(here):
    write(here, shop())
    test = here / "tests/test_2.py"

    def snapshot(text):
        return EditorSnapshot((Buffer(test.as_uri(), 1, text),), (here.as_uri(),), "utf-16")

    def codes(text):
        report = asyncio.run(rehearsed.run(partial(check_projects, snapshot(text))))
        return {notice.diagnostic.code for notice in report.notices}

    rehearsed = Rehearsed(partial(rehearse, snapshot("")))

    assert codes("") == set()
    assert codes("import chromadb\n\n\ndef test_it():\n    chromadb.HttpClient()\n") == {"CHR001"}
    write(here, {"shop/options.py": 'OPTIONS = {"database": "default_database"}\n'})
    assert codes("") == {"CHR001"}


def test_a_job_ends_when_it_is_cancelled(here):
    os.mkfifo(pipe := here / "pipe")

    async def cancel_it():
        job = asyncio.ensure_future(Rehearsed(int).run(partial(os.system, f"sleep 600 > {pipe}")))
        with await asyncio.to_thread(pipe.open) as output:
            job.cancel()
            return await asyncio.to_thread(output.read)

    assert asyncio.run(cancel_it()) == ""


def test_a_job_that_dies_is_an_error_and_the_next_one_runs():
    rehearsed = Rehearsed(int)
    with pytest.raises(JobFailed, match="without an answer"):
        asyncio.run(rehearsed.run(partial(signal.raise_signal, signal.SIGKILL)))
    assert asyncio.run(rehearsed.run(partial(sum, [1, 2]))) == 3


def test_jobs_still_run_after_a_rehearsal_that_died():
    rehearsed = Rehearsed(partial(signal.raise_signal, signal.SIGKILL))
    while not rehearsed.is_ready:
        time.sleep(0.01)
    assert asyncio.run(rehearsed.run(partial(sum, [1, 2]))) == 3


def test_only_a_slow_check_is_rehearsed(here):
    stage = Stage()
    stage.note_check(0.01, partial(os.chdir, "/"))
    stage.note_check(5, partial(os.chdir, inner := write(here / "inner", {"a": ""})))
    while (directory := asyncio.run(stage.run(os.getcwd))) != str(inner):
        assert directory != "/"
