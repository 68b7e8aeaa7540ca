"""Whichever function starts a program, and wherever its command is spelt, what the program does is seen."""

import json
import random
from itertools import product

import pytest

from chroma_lint.python.index.starters import TAKE_A_COMMAND, TAKE_A_LIST, TAKE_WORDS
from tests.support.command import command, write

STORE = 'import chromadb\ndef connect():\n    return chromadb.PersistentClient("data")\n'
SEED = "import store\nstore.connect()\n"
PROGRAMS = {
    "a script": (["python", "seed.py"], {"seed.py": SEED}),
    "a module": (["python", "-m", "shop.seed"], {"shop/__init__.py": "", "shop/seed.py": SEED}),
    "an installed command": (
        ["reindex"],
        {"pyproject.toml": '[project]\nname = "shop"\n[project.scripts]\nreindex = "store:connect"\n'},
    ),
    "a shell script": (["bash", "seed.sh"], {"seed.sh": "python fill.py\n", "fill.py": SEED}),
    "make": (["make", "seed"], {"Makefile": "seed:\n\tpython fill.py\n", "fill.py": SEED}),
    "node": (["node", "seed.mjs"], {"seed.mjs": 'import { ChromaClient } from "chromadb";\nnew ChromaClient();\n'}),
    "a text": (["python", "-c", "import chromadb; chromadb.PersistentClient('data')"], {}),
    "rm": (["rm", "-rf", "data"], {"app.py": SEED}),
}
CALLS = [
    *(f"{name}(shlex.join(WORDS))" for name in sorted(TAKE_A_COMMAND)),
    *(f"{name}({'0, ' * at}*WORDS{', os.environ' * name.endswith('e')})" for name, at in TAKE_WORDS.items()),
    *(f"{name}({'0, ' * at}WORDS)" for name, at in TAKE_A_LIST.items()),
    "anyio.run(anyio.run_process, WORDS)",
    "asyncio.run(asyncio.new_event_loop().subprocess_exec(asyncio.SubprocessProtocol, *WORDS))",
]
_EVERY = list(product(CALLS, PROGRAMS, (False, True)))
_BUILDERS = ["sh.Command(WORDS[0])(*WORDS[1:])", "invoke.Context().run(shlex.join(WORDS))"]
SAMPLE = [
    *random.Random(0).sample(_EVERY, 60),
    *((call, "an installed command", False) for call in CALLS),
    *product(_BUILDERS, ("an installed command", "make", "a script"), (False, True)),
    ("sh.rm(*WORDS[1:])", "rm", True),
    ("sh.Command(WORDS[0])(*WORDS[1:])", "rm", True),
    ("plumbum.cmd.rm(*WORDS[1:])", "rm", True),
]


@pytest.mark.parametrize(("call", "program", "is_passed"), SAMPLE)
def test_the_program_is_seen(call, program, is_passed, here, any_size):
    words, others = PROGRAMS[program]
    head = f"import os, shlex, {call.partition('.')[0]}\n"
    body = f"def go(WORDS):\n    {call}\n" if is_passed else f"def go():\n    {call.replace('WORDS', repr(words))}\n"
    test = f"import starting\ndef test_a():\n    starting.go({words if is_passed else ''})\n"
    files = {"pytest.ini": "[pytest]\npythonpath = .\n", "store.py": STORE, "starting.py": head + body}
    write(here, {path: text.encode() for path, text in {**files, **others, "tests/test_a.py": test}.items()})
    codes = {each["code"] for each in json.loads(command("check", "--format=json", "--no-cache").out)["findings"]}
    assert codes & ({"CHR006"} if program == "rm" else {"CHR001", "CHR002"})
