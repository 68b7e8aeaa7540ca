"""Each snippet in cases/ is interpreted, and run by CPython.

In a `.snippets` file, `## title` starts a snippet and `#: path` one of the files beside it. A `.expressions` file has
its imports, an empty line, and then an expression on each line.

Where nothing is undecided, the two results must be equal. Otherwise the abstract one must allow for every real one,
and must hold no unknown unless the title or the line ends in `~`.
"""

import re
from itertools import product
from pathlib import Path

import pytest

from tests.support.interpreting import covers, interpret, run_for_real

CASES = Path(__file__).parent / "cases"
MAX_CONDITIONS = 4


def _snippets(file):
    _, *parts = re.split(r"^## (.*)\n", file.read_text(), flags=re.M)
    for title, text in zip(parts[::2], parts[1::2], strict=True):
        source, *beside = re.split(r"^#: (.*)\n", text, flags=re.M)
        yield title, source, dict(zip(beside[::2], beside[1::2], strict=True))


def _expressions(file):
    imports, _, lines = file.read_text().partition("\n\n")
    for line in filter(None, lines.splitlines()):
        yield line, f"{imports}\nresult = {line.removesuffix('~')}", {}


def _cases():
    for file in sorted(CASES.iterdir()):
        for title, source, files in _snippets(file) if file.suffix == ".snippets" else _expressions(file):
            yield pytest.param(source, files, title.endswith("~"), id=f"{file.stem}: {title[:70]}")


@pytest.mark.parametrize(("source", "files", "may_be_vague"), list(_cases()))
def test_the_result_is_that_of_cpython(source, files, may_be_vague, tmp_path):
    interpreted = interpret(source, files)
    revealed, text = interpreted.reveal(), source + "".join(files.values())
    assert interpreted.gaps == []
    if "maybe()" not in text and not may_be_vague:
        assert revealed == run_for_real(source, tmp_path, files)
        return
    assert may_be_vague or "Vague" not in repr(revealed)
    for conditions in product((False, True), repeat=MAX_CONDITIONS if "maybe()" in text else 0):
        real = run_for_real(source, tmp_path, files, conditions)
        assert covers(interpreted.value(), real), f"{revealed} doesn't allow for {real}"
