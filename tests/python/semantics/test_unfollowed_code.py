"""What the interpreter can't follow is either run on a path that may not exist, or recorded as a gap."""

import pytest

from chroma_lint.engine.values import NONE
from tests.support.interpreting import interpret

JOB = "class Job:\n    def run(self, *arguments): reached()\n"


def outcome(source):
    calls = []
    interpreted = interpret(JOB + source, natives={"reached": lambda _: calls.append(1) or NONE})
    return "run" if calls else "gap" if interpreted.gaps else "lost"


@pytest.mark.parametrize(
    "source",
    [
        "import atexit\natexit.register(Job().run, 1)",
        "import weakref\nweakref.finalize(Job(), Job().run)",
        "import signal\nsignal.signal(2, Job().run)",
        "import threading\nthreading.Timer(1, Job().run).start()",
        "import multiprocessing\nmultiprocessing.Process(target=Job().run).start()",
        "import multiprocessing\nmultiprocessing.Pool().map(Job().run, hidden([]))",
        "import asyncio\nasyncio.get_event_loop().call_later(1, Job().run)",
        "import asyncio\nasyncio.get_event_loop().add_signal_handler(2, Job().run)",
        "import sched\nsched.scheduler().enter(1, 1, Job().run)",
        "import pickle\npickle.loads(pickle.dumps(Job())).run()",
        "import itertools\nfor _, jobs in itertools.groupby([Job()]): next(jobs).run()",
        "class Shown:\n    __format__ = Job.run\nf'{Shown()}'",
        "import logging\nclass Shown:\n    __str__ = Job.run\nlogging.info('%s', Shown())",
        "import random\nrandom.choice([Job(), Job()]).run()",
        "import re\nre.sub(hidden(''), Job().run, 'text')",
        "import re\nre.subn('t', Job().run, 'text')",
        "import re\nre.compile('t').subn(Job().run, 'text')",
        "import json\njson.dumps(hidden(1), default=Job().run)",
        "import json\njson.loads(hidden(''), object_hook=Job().run)",
        "import queue\njobs = queue.Queue()\njobs.get()\njobs.put(Job().run)",
        "import logging\nclass Own(logging.Handler):\n    emit = Job.run\nlogging.getLogger().addHandler(Own())",
        "sorted(hidden([]), key=Job().run)",
        "for job in {hidden('a'): Job()}.values(): job.run()",
        "getattr(Job(), hidden(''))()",
        "import library\nlibrary.start(Job().run)",
        "import library\nlibrary.start({'jobs': [Job()]})",
        "import collections, library\nlibrary.start(collections.OrderedDict(job=Job().run))",
        "import functools, library\nlibrary.start(functools.partial(Job().run, 1))",
        "import functools, library\nlibrary.start(functools.partial(Job.run, Job()))",
        "import library\ndef later(): yield Job().run()\nlibrary.start(later())",
        "import library\n({'context': Job().run} | library.Prompt() | library.Model()).invoke('question')",
        "import library\n(library.Model() | Job().run | library.Parser()).invoke('question')",
        "class Closing:\n    __del__ = Job.run\nClosing()",
    ],
    ids=lambda source: source.splitlines()[-1],
)
def test_a_callback_is_run(source):
    assert outcome(source) == "run"


@pytest.mark.parametrize(
    "source",
    [
        "import pickle\npickle.loads(hidden('')).run()",
        "class Other: pass\nthing = Other()\nthing.__class__ = Job\nthing.run()",
        "eval('Job().run()')",
        "import inspect\ninspect.getclosurevars(Job().run).nonlocals['job'].run()",
        "import importlib\nimportlib.import_module(hidden(''))",
    ],
    ids=lambda source: source.splitlines()[-1],
)
def test_what_gets_out_of_sight_is_a_gap(source):
    assert outcome(source) == "gap"


@pytest.mark.parametrize("call", ["inspect.getsource", "inspect.getdoc", "inspect.getfullargspec", "dis.dis"])
def test_looking_at_a_function_does_not_call_it(call):
    assert outcome(f"import dis, inspect\n{call}(Job.run)\n{call}(Job().run)") == "lost"


def test_a_library_may_call_a_constructor_that_it_is_handed():
    interpreted = interpret("import chromadb, library\ndef start(): library.Singleton(chromadb.HttpClient)")
    interpreted.py.library.external("chromadb.HttpClient").targets = 1
    interpreted.py.it.apply(interpreted.value("start"))
    assert [event.constructor for event in interpreted.events if hasattr(event, "constructor")] == [
        "chromadb.HttpClient"
    ]
