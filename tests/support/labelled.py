"""The labelled projects in fixtures/labelled-*.jsonl. docs/accuracy.md says where the labels come from."""

import json

from tests.support.command import REPOSITORY, write

_LARGE = REPOSITORY / "fixtures/labelled-large.jsonl"


def _cases_in(*files):
    return [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]


SMALL_CASES = _cases_in(*sorted(set(_LARGE.parent.glob("labelled-*.jsonl")) - {_LARGE}))
LARGE_CASES = _cases_in(_LARGE)


def write_case(root, case):
    return write(root, {name: text.encode() for name, text in case["files"].items()})


def name_of(case):
    return case["name"]
