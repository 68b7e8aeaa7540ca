"""What looks like a test, its set-up or its runner, whatever any configuration says."""

from __future__ import annotations

import re

from chroma_lint.engine.scan import Scan

NAMED_AS_TEST = re.compile(r"(?:[._-](?:test|spec)|(?:^|/)tests?)\.[cm]?[jt]sx?$")
NAMED_LIKE_TEST = re.compile(
    r"(?:(?:^|/)tests?[._-][^/]*|[._-](?:e2e|cy|steps?|bench|benchmark)|[a-z](?:Tests?|Spec))\.[cm]?[jt]sx?$"
)
IN_TESTS = re.compile(
    r"(?:^|/)(?:tests?|specs?|e2e|__tests__|__mocks__|__fixtures__|test-?utils?|testing|cypress|step[_-]definitions)/"
)
ONLY_LOADED_BY_OTHERS = re.compile(r"(?:^|/)(?:__mocks__|mocks|_*fixtures_*|test-?data)/")
SET_UP = re.compile(r"(?:^|/)(?:(?:jest|vitest|mocha|test)[._-]?setup|setup[._-]?tests?)[\w.-]*$", re.I)
_DECLARE_TESTS = ("describe", "it", "test", "suite", "bench")
CHOSEN_ENVIRONMENT = re.compile(rb"@(?:jest|vitest)-environment\s+(\S+)")
UNMODELLED_RUNNERS = frozenset(
    {"ava", "tap", "tape", "uvu", "jasmine", "qunit", "karma", "cypress", "nightwatch", "testcafe", "codeceptjs"}
    | {"@cucumber/cucumber", "cucumber", "playwright-bdd", "@hapi/lab", "@japa/runner", "@wdio/cli", "borp", "poku"}
    | {"@web/test-runner", "@rstest/core", "nodeunit", "zora", "k6"}
)
"""Their packages."""


def declares_tests(scan: Scan) -> bool:
    return any(callee.partition(".")[0] in _DECLARE_TESTS for callee, _ in scan.first_arguments)
