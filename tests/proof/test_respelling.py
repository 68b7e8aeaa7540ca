"""Layout, comments, escapes and the names of imports change no finding."""

from pathlib import Path
from random import Random

import pytest

from tests.support.respelling import respelt, with_other_names
from tests.support.skipping import skip_eagerly
from tests.support.tables import assert_findings, read_cases

TESTS = Path(__file__).parents[1]
TABLES = sorted(path for folder in ("chroma", "javascript", "python") for path in (TESTS / folder).rglob("*.cases"))
CASES = [case for path in TABLES for case in read_cases(path) if case.codes]
SAMPLE = 60


def sample(respell):
    changed = (
        case._replace(files=files, phrases=[])
        for case in Random(0).sample(CASES, 2 * SAMPLE)
        if (files := {path: respell(path, text) for path, text in case.files.items()}) != case.files
    )
    return [pytest.param(case, id=f"{respell.__name__}: {case.title}") for case in changed][:SAMPLE]


@pytest.mark.parametrize("case", [*sample(respelt), *sample(with_other_names)])
def test_another_spelling_gives_the_same_findings(case, here, monkeypatch):
    monkeypatch.setenv("CHROMA_LINT_DEBUG", "1")
    skip_eagerly(monkeypatch)

    assert_findings(case, here)
