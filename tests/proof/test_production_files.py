import json

import pytest

from tests.support.command import command, reported, write

CLIENT = "import chromadb\n\n\ndef connect():\n    return chromadb.HttpClient()\n"
SCRIPT = 'import { ChromaClient } from "chromadb";\n\nexport const client = new ChromaClient();\n'
SUITE = {"app/__init__.py": "", "tests/test_nothing.py": "def test_nothing():\n    pass\n"}
JOB = {"app/testing/job.py": CLIENT}
DECLARES_TESTS = f"{CLIENT}\n\ndef test_connect():\n    connect()\n"

PRODUCTION = {
    "re-export": {"app/ab_test.py": CLIENT, "app/__init__.py": "from .ab_test import connect\n"},
    "re-export with a test_ function": {"app/ab_test.py": DECLARES_TESTS, "app/__init__.py": "from .ab_test import *"},
    "two steps": JOB | {"app/testing/__init__.py": "from .job import connect\n", "main.py": "import app.testing\n"},
    "named in a string": JOB | {"app/queue.py": 'INCLUDE = ["app.testing.job"]\n'},
    "project.scripts": JOB | {"pyproject.toml": '[project.scripts]\njob = "app.testing.job:connect"\n'},
    "poetry": JOB | {"pyproject.toml": '[tool.poetry.scripts]\njob = "app.testing.job:connect"\n'},
    "setup.cfg": JOB | {"setup.cfg": "[options.entry_points]\nconsole_scripts =\n  job = app.testing.job:connect\n"},
    "Procfile": JOB | {"Procfile": "worker: python -m app.testing.job\r\n"},
    "celery": JOB | {"Procfile": "worker: celery -A app.testing.job.app worker\n"},
    "Dockerfile": JOB | {"Dockerfile": 'CMD ["python", "/srv/app/testing/job.py"]\n'},
    "entrypoint": JOB | {"Dockerfile": "CMD ./run.sh\n", "bin/run.sh": "exec uvicorn \\\n app.testing.job:app\n"},
    "systemd": JOB | {"deploy/job.service": "[Service]\nExecStart=/usr/bin/python3 app/testing/job.py\n"},
    "kubernetes": JOB | {"k8s/job.yaml": "containers:\n- args:\n  - -m\n  - app.testing.job\n"},
    "npm bin": {"src/testing/job.mjs": SCRIPT, "package.json": '{"bin": {"job": "./src/testing/job.mjs"}}'},
    "npm start": {"src/ab.test.ts": SCRIPT, "package.json": '{"scripts": {"start": "node dist/ab.test.js"}}'},
    "barrel": {"src/testing/job.mjs": SCRIPT, "src/index.mjs": 'export * from "./testing/job.mjs";\n'},
}
TESTS_OWN = {
    "nothing loads it": JOB,
    "pytest plugin": JOB | {"pyproject.toml": '[project.entry-points.pytest11]\njob = "app.testing.job"\n'},
    "copied": JOB | {"Dockerfile": "COPY app/testing/job.py /srv\n# CMD python app/testing/job.py\n"},
    "image for tests": JOB | {"Dockerfile.test": "CMD python app/testing/job.py\n"},
    "run by a script": {"tests/test_a.py": DECLARES_TESTS, "run.py": "import unittest\nfrom tests import test_a\n"},
    "run by a service": {"tests/test_a.py": DECLARES_TESTS, "compose.yml": "command: python tests/test_a.py\n"},
    "borrowed helper": {"tests/helpers.py": CLIENT + "NAME = 1\n", "seed.py": "from tests.helpers import NAME\n"},
}


def production_opens_it(root, files):
    write(root, SUITE | files)
    (site,) = json.loads(command("sites", "--format=json").out)["sites"]
    return bool(site["worlds"]["production"])


@pytest.mark.parametrize("name", PRODUCTION)
def test_what_production_loads_or_starts_is_production(here, name):
    assert production_opens_it(here, PRODUCTION[name])


@pytest.mark.parametrize("name", TESTS_OWN)
def test_the_rest_is_not(here, name):
    assert not production_opens_it(here, TESTS_OWN[name])


def test_a_workers_database_is_shared_whatever_it_is_called(here):
    worker = 'import chromadb\n\nclient = chromadb.HttpClient(database="ab_testing")\n'
    write(here, SUITE | {"app/testing/job.py": worker, "tests/test_job.py": "import app.testing.job\n"})
    assert reported() == []
    write(here, {"Procfile": "worker: python -m app.testing.job\n"})
    assert reported() == ["app/testing/job.py:3: CHR003"]
