"""The labelled projects in fixtures/labelled-*.jsonl. docs/accuracy.md says where the labels come from."""

import json

import pytest

from tests.support.command import REPOSITORY, command, write

CASES = [
    json.loads(line)
    for file in sorted((REPOSITORY / "fixtures").glob("labelled-*.jsonl"))
    for line in file.read_text(encoding="utf-8").splitlines()
]
VERDICTS = {"leak": {"violation"}, "safe": {"proven", "unreached"}, "unknown": {"unproven"}}


def matches(expected, finding):
    if "through" in expected:
        places = {f"{step['path']}:{step['line']}" for step in (finding, *finding["trace"])}
        return expected["code"] == finding["code"] and places >= set(expected["through"])
    return all(finding[key] == expected[key] for key in ("code", "path", "line"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_verdicts_and_findings_are_those_of_the_label(case, here, any_size):
    write(here, {name: text.encode() for name, text in case["files"].items()})
    expected = case["expected"]

    report = json.loads(command("check", "--format=json", "--no-cache").out)

    verdicts = {(site["path"], site["line"]): site for site in report["sites"]}
    for site in expected["sites"]:
        found = verdicts[site["path"], site["line"]]
        assert found["verdict"] in VERDICTS[site["truth"]], found["reason"]
    findings = [finding for finding in report["findings"] if finding["code"] in expected["judged"]]
    assert [each for each in expected["findings"] if not any(matches(each, found) for found in findings)] == []
    assert [found for found in findings if not any(matches(each, found) for each in expected["findings"])] == []
