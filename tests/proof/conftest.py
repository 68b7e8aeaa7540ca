import pytest

from chroma_lint.proof.bench import Bench
from tests.support.command import command


@pytest.fixture
def files_run(monkeypatch):
    """Checks the project, and gives the files of the jobs that weren't in the cache."""
    perform, files = Bench.perform, set()
    monkeypatch.setattr(Bench, "perform", lambda bench, job: files.update(job.files) or perform(bench, job))

    def check():
        files.clear()
        run = command("check", "--jobs=1")
        assert run.status in (0, 1), run.err
        return set(files)

    return check
