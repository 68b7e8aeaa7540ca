import pytest

from tests.javascript.runners.scenario import outcome_of
from tests.support.command import write

SEED_PY = 'import chromadb\n\nchromadb.HttpClient("db")\n'
IN_MEMORY = "import chromadb\n\nchromadb.EphemeralClient()\n"
SEED_JS = 'import { ChromaClient } from "chromadb";\nnew ChromaClient();\n'
JS_TEST = 'import { execSync } from "node:child_process";\nimport t from "node:test";\nt("runs", () => { %s; });\n'
SET_UP_NAMES_IT = {
    "package.json": '{"scripts": {"test": "node --import ./prepare.mjs --test"}}',
    "prepare.mjs": 'globalThis.command = "python3 tools/seed.py";\n',
}
PY_TEST = "import subprocess\n\n\ndef test_runs():\n    %s\n"


@pytest.mark.parametrize(
    ("call", "more", "outcome"),
    [
        ('execSync("python3 tools/seed.py")', {}, "unproven"),
        ("execSync(`python3 ${import.meta.dirname}/seed.py`)", {}, "unproven"),
        ('execSync("uv run python -m tools.seed")', {}, "unproven"),
        ('execSync("uvicorn main:app")', {"main.py": "import tools.seed\n"}, "unproven"),
        ('execSync("./prepare.sh")', {"prepare.sh": "python tools/seed.py\n"}, "unproven"),
        ("0", {"package.json": '{"scripts": {"pretest": "python tools/seed.py", "test": "node --test"}}'}, "unproven"),
        ('execSync("python3 tools/seed.py")', {"tools/seed.py": IN_MEMORY}, "proven"),
        ("execSync(globalThis.command)", SET_UP_NAMES_IT, "unproven"),
        ('execSync("git status")', {"b.test.mjs": 'console.log("see tools/seed.py");\n'}, "unreached"),
        ('execFileSync("python3", ["-m", "seed"])', {}, "unproven"),
        ("execSync(`${process.env.PYTHON} -m seed --all`)", {}, "unproven"),
        ('execSync("git commit -m x"); console.log("Adds the seed data")', {}, "unreached"),
        ('execSync(`git commit -m ${process.pid}`); console.log({ seed: 1 }, "seed")', {}, "unreached"),
        ('execSync("python3 -m pip list"); console.log({ seed: 1 }, "seed")', {}, "unreached"),
        ('execSync("grep -c seed notes.txt"); execSync("uvicorn other:app"); console.log("seed")', {}, "unreached"),
        ('for (const name of ["seed"]) execSync(`python3 -m ${name}`)', {}, "unproven"),
        ('const words = ["-m"]; words.push("tools.seed"); execFileSync("python3", words)', {}, "unproven"),
        ('run({ command: process.env.PYTHON, args: ["-u", "-m", "seed"] })', {}, "unproven"),
        ("execSync(`python3 -c 'from tools.seed import main'`)", {}, "unproven"),
        ('execSync("./a.sh")', {"a.sh": 'NAME=tools.seed\n"$PY" -m $NAME\n'}, "unproven"),
        ('execSync("python3 other/seed.py")', {}, "unreached"),
        ('execSync("git status"); option("-m, --message"); command("seed")', {}, "unreached"),
        ('execSync("git status"); console.log("No .sh files")', {"a.sh": "python tools/seed.py\n"}, "unreached"),
        ("execSync(`./${process.env.NAME}.sh`)", {"a.sh": "python tools/seed.py\n"}, "unproven"),
        ('execSync("git status") /* unlike tools/seed.py */', {}, "unreached"),
        ("0", {"package.json": '{"scripts": {"seed": "python tools/seed.py", "test": "node --test"}}'}, "unreached"),
    ],
)
def test_javascript_starts_python(call, more, outcome, tmp_path):
    write(tmp_path, {"tools/seed.py": SEED_PY, "a.test.mjs": JS_TEST % call, **more})
    assert outcome_of(tmp_path) == outcome


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        ('subprocess.run(["node", "tools/seed.ts"])', "unproven"),
        ('subprocess.run("node dist/tools/seed.js", shell=True)', "unproven"),
        ('subprocess.run(["npm", "run", "fill"])', "unproven"),
        ('subprocess.run(["npm", "run", "lint"]); print({"fill": 1})', "unreached"),
        ('name = "fill"; subprocess.run(["npm", "run"] + [name])', "unproven"),
        ('subprocess.run("npm run {}".format("fill"), shell=True)', "unproven"),
        ('subprocess.run(["npm", "run", "lint"])', "unreached"),
        ('"""Unlike tools/seed.ts, it does nothing."""', "unreached"),
    ],
)
def test_python_starts_javascript(call, outcome, tmp_path):
    scripts = '{"scripts": {"fill": "tsx tools/seed.ts", "lint": "eslint tools/seed.ts"}}'
    write(tmp_path, {"tools/seed.ts": SEED_JS, "package.json": scripts, "test_a.py": PY_TEST % call})
    assert outcome_of(tmp_path) == outcome


@pytest.mark.parametrize(("options", "outcome"), [("{}", "unreached"), ('{ cwd: "../other" }', "unproven")])
def test_a_child_is_the_script_of_the_tests_own_package(options, outcome, tmp_path):
    starts_python = 'import { execSync } from "node:child_process";\nexecSync("python3 tools/seed.py");\n'
    files = {"own/package.json": "{}", "own/bin/main.mjs": "0;\n", "other/bin/main.mjs": starts_python}
    test = JS_TEST % f'execSync("node bin/main.mjs", {options})'
    write(tmp_path, {"tools/seed.py": SEED_PY, "own/a.test.mjs": test, **files})
    assert outcome_of(tmp_path) == outcome
