import pytest

from tests.support.interpreting import interpret, run_for_real


@pytest.fixture
def agrees(tmp_path):
    """Checks that the analysis gives a snippet exactly the result that the real library does, which is `expected`."""

    def check(source, expected, files=None):
        assert run_for_real(source, tmp_path, files) == expected
        run = interpret(source, files)
        assert run.reveal() == expected
        return run

    return check
