"""Small projects with one site each, and what becomes of that site.

In a file of `scenarios/`, `== TITLE: OUTCOME` starts a project and `-- PATH` one of its files. The outcome is a
verdict, or `bypass` for CHR005. `(not run)` after it keeps the project from the real runners. A file is named for the
runner that its projects use. A project that has no site of its own gets the store that it mentions. Files that
stand before the first project go to each project that imports one of them.

What follows a heading at once is the test file, less its usual imports. There `leaky()` and `guarded()` open a store.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from tests.support.command import command, write

_CLIENT = 'new ChromaClient({ host: "127.0.0.1", port: PORT%s })'
_BY_FLAG = ', database: process.env.UNIT_TEST_MODE === "true" ? "unit_test" : undefined'
_STORES = {
    "leaky": f"const count = async () => {_CLIENT % ''}.countCollections();",
    "guarded": f"const count = async () => {_CLIENT % _BY_FLAG}.countCollections();",
    "eager": f"const counted = {_CLIENT % _BY_FLAG}.countCollections();\nconst count = () => counted;",
}
_AS_ESM = 'import {{ ChromaClient }} from "chromadb";\n{}\nexport {{ count }};\n'
_AS_COMMONJS = 'const {{ ChromaClient }} = require("chromadb");\n{}\nmodule.exports = {{ count }};\n'
# Uses up the steps that code with no way to a client gets.
_BUSY = "export function work() {\n" + "  String(Math.abs(Number(String(1))));\n" * 900 + "}\n"
_PACKAGES = {"playwright": "@playwright/test"}
_OF_RUNNERS = "test it describe expect vi mock before after beforeAll afterAll beforeEach afterEach"
_OF_NODE = ("assert", "fs", "os", "path", "util")


@dataclass(frozen=True)
class Scenario:
    runner: str
    title: str
    outcome: str
    is_runnable: bool
    files: dict[str, str]

    def __str__(self):
        return f"{self.runner}: {self.title}"

    def unpack(self, root, port=8000):
        files = {name: text.replace("PORT", str(port)) for name, text in self.files.items()}
        return write(root, files)


def _test_file(runner, text):
    def uses(name):
        return re.search(rf"(?<![\w.\"/:]){name}[.(]", text)

    is_commonjs, home = runner in ("jest", "mocha"), "../" if runner == "mocha" else "./"
    names = [] if is_commonjs else list(filter(uses, _OF_RUNNERS.split()))
    imports = {f"{{ {', '.join(names)} }}": {"node": "node:test", **_PACKAGES}.get(runner, runner)} if names else {}
    imports |= {name: f"node:{name}" for name in filter(uses, _OF_NODE)}
    for store in (name for name in ("leaky", "guarded") if re.search(rf"(?<![\w/]){name}\b", text)):
        imports[f"{{ count{':' if is_commonjs else ' as'} {store} }}"] = f"{home}src/{store}.js"
    form = 'const {} = require("{}");\n' if is_commonjs else 'import {} from "{}";\n'
    return {"test/" * (runner == "mocha") + "a.test.js": "".join(form.format(*each) for each in imports.items()) + text}


def _complete(runner, files):
    manifest = {"type": "commonjs" if runner in ("jest", "mocha") else "module"}
    manifest |= {} if runner == "node" else {"devDependencies": {_PACKAGES.get(runner, runner): "*"}}
    manifest |= json.loads(files.get("package.json", "{}"))
    template = _AS_ESM if manifest["type"] == "module" else _AS_COMMONJS
    text = "".join(files.values())
    stores = {f"src/{name}.js": template.format(code) for name, code in _STORES.items() if name in text}
    stores |= {"src/busy.js": _BUSY} if "busy" in text else {}
    return {**stores, **files, "package.json": json.dumps(manifest)}


def _files_in(text):
    heading, *parts = re.split(r"^-- (.*)\n", text, flags=re.M)
    return heading, dict(zip(parts[::2], parts[1::2], strict=True))


def _read(file):
    preamble, *blocks = re.split(r"^== ", file.read_text(), flags=re.M)
    _, common = _files_in(preamble)
    for block in blocks:
        heading, files = _files_in(block)
        heading, _, test = heading.partition("\n")
        title, outcome, remark = re.fullmatch(r"(.*): (\w+)( \(not run\))?\s*", heading).groups()
        runner = file.stem.partition("-")[0]
        files = _test_file(runner, test) | files if test.strip() else files
        is_mentioned = any(f'"./{Path(path).stem}"' in text for path in common for text in files.values())
        yield Scenario(runner, title, outcome, not remark, _complete(runner, (common if is_mentioned else {}) | files))


SCENARIOS = [each for file in sorted(Path(__file__).with_name("scenarios").glob("*.txt")) for each in _read(file)]


def report_on(root, *options):
    run = command("check", "--format=json", "--no-cache", *options, root)
    assert run.status in (0, 1), run.err
    return json.loads(run.out)


def outcome_of(root):
    report = report_on(root)
    assert "CHR901" not in [finding["code"] for finding in report["findings"]]
    (site,) = report["sites"]
    return "bypass" if "CHR005" in [finding["code"] for finding in report["findings"]] else site["verdict"]
