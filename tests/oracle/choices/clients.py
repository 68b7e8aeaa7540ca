"""How the client is built, and how it is kept."""

IMPORTS = {
    # At the top of the module, at the top of the function, and the constructor's name.
    "module": ("import chromadb", "", "chromadb.$name"),
    "alias": ("import chromadb as db", "", "db.$name"),
    "from": ("from chromadb import $name", "", "$name"),
    "from-as": ("from chromadb import $name as Connect", "", "Connect"),
    "in-function": ("", "import chromadb", "chromadb.$name"),
    "from-in-function": ("", "from chromadb import $name", "$name"),
    "assigned": ("import chromadb\nFACTORY = chromadb.$name", "", "FACTORY"),
    "by-string": ("", 'library = importlib.import_module("chromadb")', "library.$name"),
    "getattr": ("import chromadb", 'factory = getattr(chromadb, "$name")', "factory"),
    "optional": ("try:\n    import chromadb\nexcept ImportError:\n    chromadb = None", "", "chromadb.$name"),
    "re-exported": ("from app.vendor import $name", "", "$name"),
    "star": ("from .vendor import *", "", "$name"),
}

# A reserved name, which leads nowhere should someone run a project without the recorder.
_HOST = '"chroma.invalid"'
_REMOTE = f'chroma_api_impl="chromadb.api.fastapi.FastAPI", chroma_server_host={_HOST}, chroma_server_http_port=8000'
_ON_DISK = 'is_persistent=True, persist_directory="data"'


def _namespace_builds(key, positions):
    return {
        "http": ("HttpClient", f"return $new(host={_HOST}, {key}=value)"),
        "http-positional": ("HttpClient", f"return $new({_HOST}, 8000, False, None, None, {positions})"),
        "http-lines": ("HttpClient", f"client = $new(\n    host={_HOST},\n    {key}=value,\n)\nreturn client"),
        "http-options": (
            "HttpClient",
            f'options = {{"host": {_HOST}}}\noptions["{key}"] = value\nreturn $new(**options)',
        ),
        "http-forgets": ("HttpClient", f"return $new(host={_HOST})"),
        "http-in-settings": ("HttpClient", f"return $new(host={_HOST}, settings=Settings({key}=value))"),
        "disk": ("PersistentClient", f'return $new("data", {key}=value)'),
        "disk-starred": ("PersistentClient", f'arguments = ["data", None, {positions}]\nreturn $new(*arguments)'),
        "rust": ("RustClient", f'return $new(path="data", {key}=value)'),
        "memory": ("EphemeralClient", f"return $new({key}=value)"),
        "memory-made-remote": ("EphemeralClient", f"return $new(Settings({_REMOTE}), {positions})"),
        "generic-disk": ("Client", f"return $new(Settings({_ON_DISK}), {key}=value)"),
        "generic-remote": ("Client", f"return $new(settings=Settings({_REMOTE}), {key}=value)"),
        "generic-host-only": ("Client", f"return $new(Settings(chroma_server_host={_HOST}), {key}=value)"),
        "cloud": ("CloudClient", f'return $new({positions}, api_key="key", cloud_host={_HOST})'),
        "async": (
            "AsyncHttpClient",
            f"async def connect():\n    return await $new(host={_HOST}, {key}=value)\nreturn asyncio.run(connect())",
        ),
        "switched-back": (
            "HttpClient",
            f'client = $new(host={_HOST}, {key}=value)\nclient.set_tenant("default_tenant")\nreturn client',
        ),
        "switched-late": ("HttpClient", f"client = $new(host={_HOST})\nclient.set_{key}(value)\nreturn client"),
    }


BUILDS = {
    # The constructor, and the body of a function of `value`.
    "database": _namespace_builds("database", '"default_tenant", value'),
    "tenant": _namespace_builds("tenant", "value"),
    "path": {
        "keyword": ("PersistentClient", "return $new(path=value)"),
        "pathlib": ("PersistentClient", 'return $new(pathlib.Path(value) / "index")'),
        "joined": ("PersistentClient", 'return $new(os.path.join(value, "index"))'),
        "resolved": ("PersistentClient", "return $new(str(pathlib.Path(value).expanduser().resolve()))"),
        "formatted": ("PersistentClient", 'return $new(f"{value}/index", Settings(anonymized_telemetry=False))'),
        "last-part-only": ("PersistentClient", "return $new(os.path.basename(value))"),
        "path-wins": ("PersistentClient", "return $new(settings=Settings(persist_directory=value))"),
        "made-remote": ("PersistentClient", f"return $new(value, Settings({_REMOTE}))"),
        "rust": ("RustClient", "return $new(value)"),
        "generic": ("Client", "return $new(Settings(is_persistent=True, persist_directory=value))"),
        "generic-not-persistent": ("Client", "return $new(Settings(persist_directory=value))"),
        "generic-assigned": (
            "Client",
            "settings = Settings()\nsettings.is_persistent = True\n"
            "settings.persist_directory = value\nreturn $new(settings)",
        ),
    },
    "backend": {
        "branches": ("HttpClient", f'if value == "memory":\n    return EphemeralClient()\nreturn $new(host={_HOST})'),
        "none": ("PersistentClient", 'if value != "memory":\n    return $new("data")'),
        "table": (
            "PersistentClient",
            'makers = {\n    "memory": lambda: EphemeralClient(),\n    "server": lambda: $new("data"),\n}\n'
            "return makers[value.lower()]()",
        ),
        "persistence": ("Client", 'return $new(Settings(is_persistent=value != "memory", persist_directory="data"))'),
        "rust": ("RustClient", 'return $new(None if value == "memory" else "data")'),
        "settings": ("EphemeralClient", f'return $new(Settings() if value == "memory" else Settings({_REMOTE}))'),
    },
}

HOLDERS = {
    # Each defines `get_client()` on top of `connect(value=None)`.
    "fresh": "def get_client():\n    return connect()",
    "alias": "get_client = connect",
    "at-import": "client = connect()\n\ndef get_client():\n    return client",
    "lazy-global": (
        "_client = None\n\ndef get_client():\n    global _client\n    if _client is None:\n"
        "        _client = connect()\n    return _client"
    ),
    "lru-cache": "@functools.lru_cache(maxsize=None)\ndef get_client():\n    return connect()",
    "keyed": (
        "_clients = {}\n\ndef get_client():\n    key = resolve()\n    if key not in _clients:\n"
        "        _clients[key] = connect(key)\n    return _clients[key]"
    ),
    "setdefault": '_clients = {}\n\ndef get_client():\n    return _clients.setdefault("main", connect())',
    "value-at-import": "TARGET = resolve()\n\ndef get_client():\n    return connect(TARGET)",
    "value-as-default": "def get_client(target=resolve()):\n    return connect(target)",
    "mutable-default": (
        "def get_client(_kept=[]):\n    if not _kept:\n        _kept.append(connect())\n    return _kept[0]"
    ),
    "function-attribute": (
        'def get_client():\n    if not hasattr(get_client, "kept"):\n        get_client.kept = connect()\n'
        "    return get_client.kept"
    ),
    "class-body": "class Store:\n    client = connect()\n\ndef get_client():\n    return Store.client",
    "instance": (
        "class Store:\n    def __init__(self):\n        self.client = connect()\n"
        "\ndef get_client():\n    return Store().client"
    ),
    "cached-property": (
        "class Store:\n    @functools.cached_property\n    def client(self):\n        return connect()\n\n"
        "_store = Store()\n\ndef get_client():\n    return _store.client"
    ),
    "early-value-late-client": (
        "class Store:\n    def __init__(self):\n        self.target = resolve()\n\n"
        "    def open(self):\n        return connect(self.target)\n\nget_client = Store().open"
    ),
    "singleton": (
        "class Store:\n    _only = None\n\n    def __new__(cls):\n        if cls._only is None:\n"
        "            cls._only = super().__new__(cls)\n"
        "            cls._only.client = connect()\n        return cls._only\n\n"
        "def get_client():\n    return Store().client"
    ),
    "metaclass": (
        "class Once(type):\n    made = {}\n\n    def __call__(cls):\n        if cls not in Once.made:\n"
        "            Once.made[cls] = super().__call__()\n        return Once.made[cls]\n\n"
        "class Store(metaclass=Once):\n    def __init__(self):\n        self.client = connect()\n\n"
        "def get_client():\n    return Store().client"
    ),
    "locked": (
        "_lock = threading.Lock()\n_state = threading.local()\n\ndef get_client():\n    with _lock:\n"
        '        if getattr(_state, "client", None) is None:\n'
        "            _state.client = connect()\n    return _state.client"
    ),
    "swallowing": "def get_client():\n    try:\n        return connect()\n    except Exception:\n        return None",
    "retrying": (
        "def get_client():\n    for attempt in range(3):\n        try:\n            return connect()\n"
        "        except ImportError:\n            continue"
    ),
}
