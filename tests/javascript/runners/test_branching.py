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


LEAK = "listeners[0]()"


@pytest.mark.parametrize(
    ("before", "first", "last", "is_reached"),
    [
        ("", "", "", False),
        (f'test.skip("other", () => {LEAK});', "", "", False),
        ("", "const taken = listeners.pop();", "taken();", True),
        ("", "const [taken] = listeners.splice(0);", "taken();", True),
        ("globalThis.hook = listeners[0];", "", "hook();", True),
        ("globalThis.hook = listeners[0];", "", 'globalThis["ho" + "ok"]();', True),
        ("Array.prototype.hook = listeners[0];", "", "[].hook();", True),
        ('process.on("ping", listeners[0]);', "", 'process.emit("ping");', True),
        ('vi.doMock("./late.js", () => ({ value: listeners[0]() }));', "", 'await import("./late.js");', True),
        ('vi.spyOn(Date, "now").mockImplementation(listeners[0]);', "", "Date.now();", True),
        ("console.log = listeners[0];", "", "console.log();", True),
        ("const spy = vi.fn(listeners[0]);", "", "spy();", True),
        (f"afterEach(() => {LEAK});", "", "", True),
        (f"beforeEach(() => () => {LEAK});", "", "", True),
        (
            "beforeAll(() => { vi.useFakeTimers(); setTimeout(listeners[0], 60000); });",
            "",
            "vi.runAllTimers();",
            True,
        ),
        ("let go; new Promise((resolve) => { go = resolve; }).then(listeners[0]);", "", "go();", True),
    ],
)
def test_a_test_that_is_broken_off_leaves_open_what_it_can_get_at(
    before, first, last, is_reached, tmp_path, monkeypatch
):
    monkeypatch.setattr("chroma_lint.proof.bench.FIRST_STEPS", 10**6)
    monkeypatch.setattr("chroma_lint.engine.skipping.steps_on_trial", lambda it, function: 0)
    head = HEAD.replace("beforeAll,", "afterEach, beforeAll, beforeEach, vi,")
    test = f'{before}\ntest("t", async () => {{ {first} {MANY} {last} }});'
    outcome = outcome_of(write(tmp_path, {**FILES, "late.js": "export const value = 1;\n", "a.test.js": head + test}))
    assert (outcome != "unreached") == is_reached
