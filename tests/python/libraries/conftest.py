from importlib.util import find_spec

import pytest

from tests.support.interpreting import interpret, run_for_real


@pytest.fixture
def agrees(tmp_path):
    """Checks that the analysis gives a snippet exactly the result that the real library does, which is `expected`.

    A `heavy` library is no dependency of the tests: it is run only where someone has installed it.
    """

    def check(source, expected, files=None, *, heavy=None):
        if heavy is None or find_spec(heavy):
            assert run_for_real(source, tmp_path, files) == expected
        run = interpret(source, files)
        assert run.reveal() == expected
        return run

    return check
