"""How a call gets from a test to the client. Each is the body of a function that may, or may not, call `$next`."""

ROUTES = {
    "direct": "$next()",
    "registry": 'handlers = {"open": $next, "skip": print}\nhandlers["open"]()',
    "registry-other-key": 'handlers = {"open": $next, "skip": print}\nhandlers["skip"]()',
    "registered": (
        "hooks = []\ndef register(hook):\n    hooks.append(hook)\n    return hook\n"
        "@register\ndef on_start():\n    $next()\nfor hook in hooks:\n    hook()"
    ),
    "decorated": (
        "def logged(function):\n    @functools.wraps(function)\n    def wrapper(*args, **kwargs):\n"
        "        return function(*args, **kwargs)\n    return wrapper\n@logged\ndef work():\n    $next()\nwork()"
    ),
    "decorator-replaces": (
        "def disabled(function):\n    return lambda: None\n@disabled\ndef work():\n    $next()\nwork()"
    ),
    "partial": "functools.partial($next)()",
    "thread": "worker = threading.Thread(target=$next)\nworker.start()\nworker.join()",
    "thread-subclass": (
        "class Worker(threading.Thread):\n    def run(self):\n"
        "        $next()\nworker = Worker()\nworker.start()\nworker.join()"
    ),
    "executor": "with ThreadPoolExecutor(1) as pool:\n    pool.submit($next).result()",
    "executor-map": "with ThreadPoolExecutor(1) as pool:\n    list(pool.map(lambda _: $next(), [1]))",
    "to-thread": "async def work():\n    await asyncio.to_thread($next)\nasyncio.run(work())",
    "gather": (
        "async def one():\n    await asyncio.get_running_loop().run_in_executor(None, $next)\n"
        "async def work():\n    await asyncio.gather(one())\nasyncio.run(work())"
    ),
    "generator": "def steps():\n    yield $next()\nfor _ in steps():\n    pass",
    "generator-unused": "def steps():\n    yield $next()\nsteps()",
    "comprehension": "[$next() for _ in range(2)]",
    "empty-loop": "for _ in ():\n    $next()",
    "map": "list(map(lambda _: $next(), [1]))",
    "sort-key": "sorted([1], key=lambda _: bool($next()))",
    "context-manager": "@contextlib.contextmanager\ndef opened():\n    yield\n    $next()\nwith opened():\n    pass",
    "exit": (
        "class Opened:\n    def __enter__(self):\n        return self\n"
        "    def __exit__(self, *error):\n        $next()\n"
        "with Opened():\n    pass"
    ),
    "exit-stack": "with contextlib.ExitStack() as stack:\n    stack.callback($next)",
    "callable": "class Job:\n    def __call__(self):\n        $next()\nJob()()",
    "property": "class Job:\n    @property\n    def ready(self):\n        return $next()\nJob().ready",
    "length": "class Job:\n    def __len__(self):\n        $next()\n        return 1\nif Job():\n    pass",
    "text": 'class Job:\n    def __str__(self):\n        $next()\n        return "job"\nf"{Job()}"',
    "operator": "class Job:\n    def __add__(self, other):\n        $next()\nJob() + 1",
    "iterable": "class Job:\n    def __iter__(self):\n        $next()\n        return iter([])\nlist(Job())",
    "descriptor": (
        "class Lazy:\n    def __get__(self, instance, owner):\n"
        "        return $next()\nclass Job:\n    client = Lazy()\nJob().client"
    ),
    "init-subclass": "class Plugin:\n    def __init_subclass__(cls):\n        $next()\nclass Search(Plugin):\n    pass",
    "post-init": "@dataclasses.dataclass\nclass Job:\n    def __post_init__(self):\n        $next()\nJob()",
    "field-factory": (
        "@dataclasses.dataclass\nclass Job:\n    client: object = dataclasses.field(default_factory=$next)\nJob()"
    ),
    "validator": "class Job(BaseModel):\n    def model_post_init(self, context):\n        $next()\nJob()",
    "template-method": (
        "class Base:\n    def run(self):\n        self.step()\n    def step(self):\n        pass\n"
        "class Job(Base):\n    def step(self):\n        $next()\nJob().run()"
    ),
    "overridden": (
        "class Base:\n    def step(self):\n        $next()\n"
        "class Job(Base):\n    def step(self):\n        pass\nJob().step()"
    ),
    "by-name": 'class Job:\n    def on_open(self):\n        $next()\nevent = "open"\ngetattr(Job(), f"on_{event}")()',
    "method-caller": 'class Job:\n    def run(self):\n        $next()\noperator.methodcaller("run")(Job())',
    "single-dispatch": (
        "@functools.singledispatch\ndef handle(item):\n    pass\n"
        "@handle.register(int)\ndef _(item):\n    $next()\nhandle(1)"
    ),
    "enum": "class Kind(enum.Enum):\n    LOCAL = 1\n    VECTOR = 2\nif Kind(2) is Kind.VECTOR:\n    $next()",
    "isinstance": 'if isinstance("text", (int, bytes)):\n    $next()',
    "handler": "try:\n    {}[0]\nexcept KeyError:\n    $next()",
    "after-a-raise": "try:\n    raise LookupError\n    $next()\nexcept LookupError:\n    pass",
    "finally": "try:\n    return\nfinally:\n    $next()",
    "short-circuit": "enabled = False\nenabled and $next()",
    "default-argument": "def work(client=$next()):\n    pass",
    "type-checking": "if typing.TYPE_CHECKING:\n    $next()",
    "unless-testing": "if not mode.read():\n    $next()",
    "command": "@click.command()\ndef command():\n    $next()\ncommand([], standalone_mode=False)",
    "web-route": 'api = FastAPI()\n@api.get("/notes")\ndef notes():\n    $next()\nTestClient(api).get("/notes")',
}

ACCESS = {
    # How the service gets at the store: its import, and the function.
    "module": ("from app import store", "store.get_client"),
    "from": ("from app.store import get_client", "get_client"),
    "relative": ("from . import store as backend", "backend.get_client"),
    "dotted": ("import app.store", "app.store.get_client"),
    "late": ("def late():\n    from app.store import get_client\n    return get_client()", "late"),
    "by-string": ('def late():\n    return importlib.import_module("app.store").get_client()', "late"),
}
