import json
from random import Random

import pytest

from tests.support.command import command
from tests.support.labelled import LARGE_CASES, SMALL_CASES, name_of, write_case

VERDICTS = {
    "leak": {"violation"},
    "doubtful": {"violation", "unproven"},
    "safe": {"proven", "unreached"},
    "unknown": {"unproven"},
}


def matches(expected, finding):
    if "through" in expected:
        places = {f"{step['path']}:{step['line']}" for step in (finding, *finding["trace"])}
        return expected["code"] == finding["code"] and places >= set(expected["through"])
    return all(finding[key] == expected[key] for key in ("code", "path", "line"))


def assert_as_labelled(case, root):
    write_case(root, case)
    expected = case["expected"]

    report = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)

    verdicts = {(site["path"], site["line"]): site for site in report["sites"]}
    for site in expected["sites"]:
        found = verdicts[site["path"], site["line"]]
        assert found["verdict"] in VERDICTS[site["truth"]], found["reason"]
    doubtful = {(site["path"], site["line"]) for site in expected["sites"] if site["truth"] == "doubtful"}
    findings = [
        finding
        for finding in report["findings"]
        if finding["code"] in expected["judged"] and (finding["path"], finding["line"]) not in doubtful
    ]
    assert [each for each in expected["findings"] if not any(matches(each, found) for found in findings)] == []
    assert [found for found in findings if not any(matches(each, found) for each in expected["findings"])] == []


@pytest.mark.parametrize("case", SMALL_CASES, ids=name_of)
def test_verdicts_and_findings_are_those_of_the_label(case, here, any_size):
    assert_as_labelled(case, here)


@pytest.mark.parametrize("case", Random(1).sample(LARGE_CASES, 5), ids=name_of)
def test_one_fault_among_many_unrelated_tests_is_found(case, here):
    assert_as_labelled(case, here)
