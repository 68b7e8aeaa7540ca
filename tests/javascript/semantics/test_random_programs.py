"""Random programs with undecided conditions: whatever Node makes of one, the analysis must allow for."""

import os
import random
import re

import pytest

from tests.javascript.semantics.snippet import interpret, run_under_node

SEEDS = range(*map(int, os.environ.get("CHROMA_LINT_SEEDS", "0 40").split()))
EXPRESSIONS = [
    "(E || E)",
    "(E && E)",
    "(E ?? E)",
    "(C ? E : E)",
    "`${E}-${E}`",
    "(V = E)",
    "(V ??= E)",
    "(o.K ||= E)",
    "o[`${E}`]",
    "({ ...o, K: E }).K",
    "[E, E].find((x) => x)",
    "(C ? o : null)?.K",
    "(({ K: x = E }) => x)(o)",
    "(typeof E)",
    "(E + 1)",
    "String(E).toUpperCase()",
    "map.get(E)",
    "list.pop()",
    "list.length",
]
ATOMS = ["V", "V", "o.K", '"a"', '"b"', '""', "0", "2", "null", "undefined", 'hidden("a")', "hidden(0)", "box.value"]
CONDITIONS = ["maybe()", "maybe()", "E", "!E", "E === E", "E == null", '"K" in o', "list.includes(E)", "map.has(E)"]
SIMPLE = ["V = E;", "o.K = E;", "delete o.K;", "list.push(E);", "map.set(E, E);", "box.value = E;", "[V, V] = [E, E];"]
COMPOUND = [
    "if (C) { S } else { S }",
    "if (C) { S S }",
    "try { S if (C) throw E; S } catch (error) { V = error; S }",
    "V = (() => { try { if (C) return E; S } finally { S } return E; })();",
    "for (const x of [E, E]) { if (C) continue; V = x; if (C) break; S }",
    "for (let i = 0; i < 3 && (C); i++) { S }",
    "for (const key in { ...o }) { V = o[key]; }",
    "switch (E) { case 'a': S case 0: S break; default: S }",
    "[...list].forEach((x) => { V = x; });",
    "Object.assign(o, C ? { K: E } : {});",
]
WAITING = [
    "try { V = await (async () => { S await null; if (C) throw E; return E; })(); } catch { S }",
    "V = await Promise.resolve(E).then((x) => { S return x; });",
    "{ const later = (async () => { await null; o.late = 1; })(); V = o.late; await later; }",
]


def program(seed):
    chance = random.Random(seed)

    def expand(text, depth):
        choices = {
            "E": EXPRESSIONS + ATOMS if depth > 0 else ATOMS,
            "C": CONDITIONS,
            "S": SIMPLE + COMPOUND if depth > 1 else SIMPLE,
            "V": "abc",
            "K": "ab",
        }
        pieces = re.split(r"\b([ECSVK])\b", text)
        return "".join(expand(chance.choice(choices[each]), depth - 1) if each in choices else each for each in pieces)

    body = [expand(chance.choice(["S", "S", "S", *WAITING]), 3) for _ in range(4)]
    start = """
        let a = "a", b, c = 0;
        const o = { a: 1 }, list = [], map = new Map();
        const box = new (class { #held = 1; get value() { return this.#held; } set value(x) { this.#held = x; } })();
    """
    return "\n".join([start, *body, "show(a, b, c, o, list, [...map.values()], box.value);"])


@pytest.fixture(scope="module")
def real_runs(tmp_path_factory):
    return run_under_node({seed: {"main.mjs": program(seed)} for seed in SEEDS}, tmp_path_factory.mktemp("programs"))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_program(seed, real_runs):
    result = interpret(program(seed))
    for real in real_runs[str(seed)]:
        assert result.covers(result.answers, real), f"{program(seed)}\n{result.shown} leaves out {real}"
