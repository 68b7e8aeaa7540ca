"""Copies of large trees, and text that holds a client."""

import pytest

from chroma_lint.javascript.libraries import file_system
from tests.javascript.runners.scenario import outcome_of, report_on
from tests.support.command import write

HEAD = 'import fs from "node:fs";\nimport { test } from "node:test";\n'
STORE = 'import { ChromaClient } from "chromadb";\nexport const count = () => new ChromaClient().countCollections();\n'


@pytest.mark.parametrize(
    "lacks_file",
    [
        'fs.readFileSync("out/z.txt", "utf8") !== "ok"',
        '!fs.existsSync("out/z.txt")',
    ],
)
@pytest.mark.parametrize(("extra", "outcome"), [(0, "unreached"), (1, "unproven")])
def test_the_files_of_a_copy_beyond_the_limit_are_in_doubt(lacks_file, extra, outcome, tmp_path):
    data = {f"data/{number}.txt": "" for number in range(file_system._MAX_COPIED - 1 + extra)}
    test = f'test("a", () => {{ fs.cpSync("data", "out", {{ recursive: true }}); if ({lacks_file}) count(); }});\n'
    files = {"a.test.mjs": f'{HEAD}import {{ count }} from "./store.mjs";\n{test}', "store.mjs": STORE}
    assert outcome_of(write(tmp_path, {**files, **data, "data/z.txt": "ok", "package.json": "{}"})) == outcome


@pytest.mark.parametrize("use", ['fs.writeFileSync("x.mjs", code)', 'execFileSync("git", ["--version"])'])
def test_text_that_nothing_runs_holds_no_site(use, tmp_path):
    code = f'import {{ execFileSync }} from "node:child_process";\nconst code = `{STORE}`;\n'
    test = f'{HEAD}{code}test("a", () => {{ code.trim(); {use}; }});\n'
    assert report_on(write(tmp_path, {"a.test.mjs": test, "package.json": "{}"}))["sites"] == []
