"""In a large suite a client is proven from its own function, which takes the flag to stay on."""

import json

import pytest

from chroma_lint.proof import allowances
from tests.support.command import command, write
from tests.support.skipping import skip_eagerly

PYTHON = {
    "store.py": "import os, chromadb\ndef connect():\n"
    "    chromadb.HttpClient('db', database='unit_test' if os.getenv('UNIT_TEST_MODE') else 'default_database')\n",
    "conftest.py": "import os\nos.environ['UNIT_TEST_MODE'] = 'true'\n",
    "names.py": "import os\nFLAG = 'UNIT_TEST_MODE'\nswitches = ['A', FLAG]\ndef all_of(): return switches\n"
    "def unset(name): os.environ.pop(name)\ndef is_set(name): return name in os.environ\n"
    "IS_ON = is_set('UNIT_TEST_MODE')\n",
    ".env.local": "UNIT_TEST_MODE=\n",
    "test_b.py": "import store\ndef test_it():\n    store.connect()\n",
}
JAVASCRIPT = {
    "store.mjs": "import { ChromaClient } from 'chromadb';\nexport function connect() {\n"
    "  new ChromaClient({ database: process.env.UNIT_TEST_MODE ? 'unit_test' : 'default_database' });\n}\n",
    "package.json": '{"scripts": {"test": "UNIT_TEST_MODE=true node --test"}}',
}


@pytest.fixture(autouse=True)
def _no_steps_for_any_test(monkeypatch):
    skip_eagerly(monkeypatch)
    for name in ("LARGE_STEPS", "AMPLE_STEPS", "MAX_STEPS"):
        monkeypatch.setattr(allowances, name, -1)


def is_proven(here, files):
    write(here, files)
    (site,) = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]
    return site["verdict"] == "proven"


@pytest.mark.parametrize(
    ("change", "is_safe"),
    [
        ("os.environ.pop('UNIT_TEST_MODE')", False),
        ("del os.environ['UNIT_TEST_MODE']", False),
        ("os.environ['UNIT_TEST_MODE'] = ''", False),
        ("os.environ.update(UNIT_TEST_MODE='')", False),
        ("from names import FLAG; del os.environ[FLAG]", False),
        ("from names import FLAG as name; del os.environ[name]", False),
        ("import names; names.unset('UNIT_TEST_MODE')", False),
        ("import names; [monkeypatch.delenv(name) for name in names.all_of()]", False),
        ("variables = os.environ; variables.pop('UNIT_TEST_MODE')", False),
        ("monkeypatch.delitem(os.environ, 'UNIT_TEST_MODE')", False),
        ("monkeypatch.setattr(os, 'environ', {})", False),
        ("names = list(os.environ); [os.environ.pop(name) for name in names]", False),
        ("import dotenv; dotenv.load_dotenv('.env.local', override=True)", False),
        ("import dotenv; dotenv.load_dotenv('.env.local')", True),
        ("import names; assert names.IS_ON and os.getenv(names.FLAG); monkeypatch.delenv('OTHER')", True),
        ("os.environ.clear()", False),
        ("for name in list(os.environ): del os.environ[name]", False),
        ("[monkeypatch.delenv(name) for name in os.environ]", False),
        ("for name in ['OTHER']: monkeypatch.delenv(name)", True),
        ("[monkeypatch.delenv(name) for name in ['UNIT_TEST_MODE']]", False),
        ("monkeypatch.setenv('UNIT_TEST_MODE', '')", False),
        ("mock.patch.dict(os.environ, {}, clear=True).start()", False),
        ("subprocess.run(['python', '-c', 'import store; store.connect()'], env={'A': 'b'})", False),
        ("monkeypatch.setenv('UNIT_TEST_MODE', 'true'); monkeypatch.delenv('OTHER')", True),
        ("assert os.environ['UNIT_TEST_MODE']; {}.clear()", True),
    ],
)
def test_python(change, is_safe, here):
    test = f"import os, store, subprocess\nfrom unittest import mock\ndef test_it(monkeypatch):\n    {change}\n"
    assert is_proven(here, {**PYTHON, "test_a.py": test}) is is_safe


@pytest.mark.parametrize(
    ("change", "is_safe"),
    [
        ("delete process.env.UNIT_TEST_MODE", False),
        ("process.env['UNIT_TEST_MODE'] = ''", False),
        ("process.env = { A: 'b' }", False),
        ("process.env={A:'b'}", False),
        ("const { env } = process; delete env.UNIT_TEST_MODE", False),
        ("Object.assign(process.env, { UNIT_TEST_MODE: '' })", False),
        ("Reflect.deleteProperty(process.env, 'UNIT_TEST_MODE')", False),
        ("for (const name of Object.keys(process.env)) delete process.env[name]", False),
        ("process.env = { ...process.env, A: 'b' }", True),
        ("process.env.UNIT_TEST_MODE = 'true'", True),
    ],
)
def test_javascript(change, is_safe, here):
    imports = "import t from 'node:test';\nimport { connect } from './store.mjs';\n"
    test = f"{imports}t('a', () => {{ {change}; connect(); }});\n"
    assert is_proven(here, {**JAVASCRIPT, "a.test.mjs": test}) is is_safe
