"""SARIF 2.1.0, for code scanning. Silenced and baselined findings are left out: GitHub would show them."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from chroma_lint import __version__
from chroma_lint.report.at_tests import at_its_tests
from chroma_lint.report.identity import identify
from chroma_lint.report.outcome import Outcome
from chroma_lint.report.style import printable
from chroma_lint.results import Finding, Place
from chroma_lint.rules.catalog import RULES, Rule

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MAX_STEPS = 1000
_MAX_LOCATIONS = 100


def render_sarif(outcomes: Sequence[Outcome]) -> str:
    seen: Counter[str] = Counter()
    results = []
    for outcome in outcomes:
        for finding in outcome.findings:
            identity = identify(finding, outcome.sources, outcome.in_repository(finding.place.path))
            digest = hashlib.sha256(json.dumps(identity.key).encode()).hexdigest()[:32]
            seen[digest] += 1
            results.append(_result(outcome, finding, f"{digest}:{seen[digest]}"))
    driver = {"name": "chroma-lint", "semanticVersion": __version__, "rules": [_rule(rule) for rule in RULES.values()]}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, object]:
    page = rule.page
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(page.split("\n\n")[1].split())},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": "error", "enabled": not rule.opt_in},
    }


def _result(outcome: Outcome, finding: Finding, fingerprint: str) -> dict[str, object]:
    result: dict[str, object] = {
        "ruleId": finding.code,
        "ruleIndex": list(RULES).index(finding.code),
        "level": "error",
        "message": _message(finding.message, finding.remedy),
        "locations": [_location(outcome, finding.place)],
        "partialFingerprints": {"chromaLint/v1": fingerprint},
    }
    if tests := at_its_tests(finding, lambda place: place != finding.place)[:_MAX_LOCATIONS]:
        result["relatedLocations"] = [
            {**_location(outcome, test.place), "message": _message(test.message)} for test in tests
        ]
    if finding.trace:
        steps = [
            {"location": {**_location(outcome, step.place), "message": _message(step.note)}}
            for step in finding.trace[:_MAX_STEPS]
        ]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _location(outcome: Outcome, place: Place) -> dict[str, object]:
    artifact = {"uri": quote(os.fsencode(outcome.in_repository(place.path))), "uriBaseId": "%SRCROOT%"}
    region = {"startLine": place.line, "startColumn": place.column}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(*lines: str) -> dict[str, str]:
    """Even in plain text, SARIF reads `[a](b)` as a link and `{0}` as a placeholder."""
    text = "\n".join(printable(line) for line in lines if line)
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": re.sub(r"\{\d+\}", r"{\g<0>}", text)}
