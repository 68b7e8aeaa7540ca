"""A test changes a committed file that picks the store, and a test in the same process or another reads it."""

import json

import pytest

from tests.support.command import command, write

_SAFE, _REAL = '{"database": "unit_test"}', '{"database": "default_database"}'
_SETTINGS = '[tool.chroma-lint]\ntest-names = ["unit_test"]\n'
_PYTHON_STORE = """import json, os, chromadb
FILE = os.path.join(os.path.dirname(__file__), "settings.json")

def where():
    return FILE

def connect():
    name = json.load(open(FILE))["database"] if os.path.exists(FILE) else "default_database"
    return chromadb.HttpClient(host="chroma", database=name)
"""
_PYTHON_CHANGES = {
    "rewrites": f"pathlib.Path(store.FILE).write_text('{_REAL}')",
    "rewrites what a helper names": f"open(store.where(), 'w').write('{_REAL}')",
    "removes": "os.remove(store.FILE)",
    "copies over": "shutil.copy(os.path.join(os.path.dirname(store.FILE), 'real.json'), store.FILE)",
}
_PYTHON_HARMLESS = {
    "puts it back": f"file = pathlib.Path(store.FILE); file.write_text('{_REAL}'); file.write_text('{_SAFE}')",
    "writes another": "pathlib.Path(store.FILE + '.log').write_text('x')",
    "only reads": "open(store.FILE).read()",
}
_JS_READS = {
    "read": 'fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")).database : "default_database"',
    "required": 'require("./settings.json").database ?? "default_database"',
}
_JS_TESTS = {
    "rewrites": f"test('a', () => {{ fs.writeFileSync(file, '{_REAL}'); }});",
    "empties": "test('a', async () => { await fs.promises.writeFile(file, '{}'); });",
    "rewrites on load": f"fs.writeFileSync(file, '{_REAL}'); test('a', () => {{}});",
    "rewrites in a hook": f"describe('g', () => {{ beforeAll(() => {{ fs.writeFileSync(file, '{_REAL}'); }});"
    " test('a', () => {}); });",
    "rewrites last": f"afterAll(() => {{ fs.writeFileSync(file, '{_REAL}'); }}); test('a', () => {{}});",
}
_JS_HARMLESS = {
    "puts it back": f"afterAll(() => {{ fs.writeFileSync(file, '{_SAFE}'); }}); {_JS_TESTS['rewrites']}",
    "writes another": "test('a', () => { fs.writeFileSync(file + '.log', ''); });",
}


def _python_test(body):
    return f"import os, pathlib, shutil, store\n\ndef test_it():\n    {body}\n"


def _two_suites(change):
    configuration = "[pytest]\npythonpath = ..\n"
    return {
        "store.py": _PYTHON_STORE,
        "one/pytest.ini": configuration,
        "one/test_writer.py": _python_test(change),
        "two/pytest.ini": configuration,
        "two/test_reader.py": _python_test("store.connect()"),
    }


def _javascript(writer, read=_JS_READS["read"]):
    header = 'const fs = require("fs"), file = require("path").join(__dirname, "settings.json");\n'
    return {
        "package.json": '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29", "chromadb": "3"}}',
        "store.js": f'{header}const {{ ChromaClient }} = require("chromadb");\n'
        f'exports.connect = () => new ChromaClient({{ host: "chroma", database: {read} }});\n',
        "writer.test.js": header + writer,
        "reader.test.js": 'test("b", () => { require("./store").connect(); });\n',
    }


@pytest.fixture
def check(tmp_path, monkeypatch, any_size):
    def run(files):
        files = {"pyproject.toml": _SETTINGS, "settings.json": _SAFE, "real.json": _REAL, **files}
        write(tmp_path, {path: text.encode() for path, text in files.items()})
        monkeypatch.chdir(tmp_path)
        (site,) = json.loads(command("check", "--format=json", "--no-cache").out)["sites"]
        return site

    return run


@pytest.mark.parametrize("change", _PYTHON_CHANGES)
def test_another_suite_changes_the_file(check, change):
    site = check(_two_suites(_PYTHON_CHANGES[change]))
    assert site["verdict"] == "unproven"
    assert "one/test_writer.py may leave settings.json changed" in site["reason"]


@pytest.mark.parametrize("change", _PYTHON_HARMLESS)
def test_another_suite_leaves_it_as_it_was(check, change):
    assert check(_two_suites(_PYTHON_HARMLESS[change]))["verdict"] == "proven"


@pytest.mark.parametrize("change", _PYTHON_CHANGES)
def test_the_same_test_changes_it(check, change):
    files = {"store.py": _PYTHON_STORE, "test_a.py": _python_test(f"{_PYTHON_CHANGES[change]}; store.connect()")}
    assert check(files)["verdict"] == "violation"


@pytest.mark.parametrize("read", _JS_READS)
@pytest.mark.parametrize("writer", _JS_TESTS)
def test_another_worker_changes_the_file(check, writer, read):
    assert check(_javascript(_JS_TESTS[writer], _JS_READS[read]))["verdict"] == "unproven"


@pytest.mark.parametrize("writer", _JS_HARMLESS)
def test_another_worker_leaves_it_as_it_was(check, writer):
    assert check(_javascript(_JS_HARMLESS[writer]))["verdict"] == "proven"


def test_a_file_is_required_after_it_was_rewritten(check):
    writer = f"test('a', () => {{ fs.writeFileSync(file, '{_REAL}'); require('./store').connect(); }});"
    assert check(_javascript(writer, _JS_READS["required"]))["verdict"] == "violation"


def test_a_test_in_the_other_language_changes_the_file(check):
    writer = f"import pathlib\n\ndef test_it():\n    pathlib.Path('settings.json').write_text('{_REAL}')\n"
    assert check({**_javascript("test('a', () => {});"), "test_writer.py": writer})["verdict"] == "unproven"
