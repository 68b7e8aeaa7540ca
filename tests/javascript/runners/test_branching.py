"""Work that is dropped on undecided paths leaves open all that it could have got to."""

import pytest

from chroma_lint.javascript.semantics import branching
from tests.javascript.runners.scenario import outcome_of
from tests.support.command import write

FILES = {
    "package.json": '{"type": "module", "devDependencies": {"vitest": "*"}}',
    "events.js": "export const listeners = [];\n",
    "plugin.js": """import { ChromaClient } from "chromadb";
import { listeners } from "./events.js";
listeners.push(() => new ChromaClient());
""",
    "tangle.js": """import os from "node:os";
const leaf = (value) => (value.a ? value.b : value.c);
export function tangle() {
  for (let round = 0; round < 30; round++) if (os.uptime() > round) leaf(os.userInfo());
}
""",
}
HEAD = """import { beforeAll, test } from "vitest";
import { listeners } from "./events.js";
import { tangle } from "./tangle.js";
import "./plugin.js";
"""
MANY = "tangle(); " * 8


@pytest.fixture(autouse=True)
def few_branches(monkeypatch):
    monkeypatch.setattr(branching, "_ALLOWANCES", ())
    monkeypatch.setattr(branching, "MAX_GIVEN_UP", 1)
    monkeypatch.setattr(branching, "_CAREFUL_PATIENCE", 1)


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ('test("t", () => { tangle(); listeners[0](); });', "violation"),
        ('tangle();\ntest("t", () => { listeners[0](); });', "violation"),
        ('Promise.resolve().then(tangle);\ntest("t", () => { listeners[0](); });', "violation"),
        ('test("t", () => { tangle(); });', "unreached"),
        (f'test("t", () => {{ {MANY} listeners[0](); }});', "unproven"),
        (f'{MANY}\ntest("t", () => {{ listeners[0](); }});', "unproven"),
        (f'beforeAll(() => {{ {MANY} }});\ntest("t", () => {{ listeners[0](); }});', "unproven"),
    ],
    ids=["test", "module", "job", "no leak", "test given up", "module given up", "hook given up"],
)
def test_a_leak_behind_dropped_work_that_only_the_heap_leads_to(body, outcome, tmp_path, monkeypatch):
    monkeypatch.setattr("chroma_lint.proof.bench.FIRST_STEPS", 10**6)
    # Or else a closer look would undo the tangle, and skip it.
    monkeypatch.setattr("chroma_lint.engine.skipping.steps_on_trial", lambda it, function: 0)
    assert outcome_of(write(tmp_path, {**FILES, "a.test.js": HEAD + body})) == outcome
