"""Stands behind chromadb's real constructors and notes where each client would go. Runs only in the fork server."""

import importlib
import os
import socket
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

import chromadb
from chromadb.api.async_client import AsyncClient
from chromadb.api.client import AdminClient, Client
from chromadb.config import DEFAULT_DATABASE, DEFAULT_TENANT, Settings
from pydantic import BaseModel
from pydantic_settings import BaseSettings

from chroma_lint.runtime.databases import ensure_database

GUARDED_PACKAGES = ("chromadb", "json5")
"""The packages that a run can be told to do without."""


class Backend:
    """Takes any request, and sends nothing."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args, **kwargs):
        return self

    def __iter__(self):
        return iter(())


def skip_empty_settings_sources():
    """Searching the environment is most of what `Settings()` costs, and mostly finds nothing."""
    variables = {name.upper() for name in Settings.model_fields}

    def initialise(settings, **values):
        if os.path.exists(".env") or not variables.isdisjoint(map(str.upper, os.environ)):
            BaseSettings.__init__(settings, **values)
        else:
            BaseModel.__init__(settings, **values)

    Settings.__init__ = initialise


def hide_packages():
    """Takes the loaded packages out of `sys.modules`, where they would change what a conditional stub does."""
    for package in GUARDED_PACKAGES:
        importlib.import_module(package)
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] in GUARDED_PACKAGES}


def serve_packages(hidden, installed):
    """Hands out the hidden modules wherever an import would have loaded their files."""

    class Loader:
        def create_module(self, spec):
            return None

        def exec_module(self, module):
            sys.modules[module.__name__] = hidden[module.__name__]
            for name, each in hidden.items():
                if name.startswith(f"{module.__name__}."):
                    sys.modules.setdefault(name, each)
            if module.__name__ == "chromadb":
                # A bare Client() has the settings of the moment of import.
                vars(chromadb.get_settings()).update(vars(Settings()))

    class Finder(PathFinder):
        @classmethod
        def find_spec(cls, name, path=None, target=None):
            spec = super().find_spec(name, path, target)
            if spec is None or name not in hidden or spec.origin != hidden[name].__file__:
                return spec
            return ModuleSpec(name, Loader(), origin=spec.origin) if installed else None

    sys.meta_path[sys.meta_path.index(PathFinder)] = Finder


def is_real_module(module):
    return type(module) is ModuleType and "site-packages" in vars(module).get("__file__", "")


def innermost_place(root):
    frame = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith(f"{root}/"):
        frame = frame.f_back
    return [frame.f_code.co_filename.removeprefix(f"{root}/"), frame.f_lineno] if frame else ["", 0]


def record_clients(root, emit, live):
    """With `live`, memory and disk stores are Chroma's own. A server never is."""
    build, build_admin, validate = Client.__init__, AdminClient.__init__, Client._validate_tenant_database

    def store_of(settings):
        if "fastapi" in settings.chroma_api_impl:
            return "server"
        if not settings.is_persistent:
            return "memory"
        directory = Path(settings.persist_directory).resolve()
        is_temp = directory.is_relative_to("/tmp") or directory.is_relative_to(Path(root).parent)
        return "temp" if is_temp and not directory.is_relative_to(root) else "directory"

    def note(client, tenant, database):
        emit("client", place=client.site, store=client.store, tenant=tenant, database=database)

    def on_build(client, tenant=DEFAULT_TENANT, database=DEFAULT_DATABASE, settings=None):
        settings = settings or Settings()
        client.site, client.store = innermost_place(root), store_of(settings)
        if live and client.store != "server":
            build(client, tenant, database, settings)
            return
        # A server's identity is the default namespace.
        client.tenant = DEFAULT_TENANT if tenant is None else tenant
        client.database = DEFAULT_DATABASE if database is None else database
        client._server, client._closed = Backend(), True
        note(client, client.tenant, client.database)

    def on_enter(client, tenant, database):
        note(client, tenant, database)
        if not isinstance(client._server, Backend):
            ensure_database(client._server, tenant, database)
            validate(client, tenant, database)

    async def on_build_async(cls, tenant=DEFAULT_TENANT, database=DEFAULT_DATABASE, settings=None):
        client = object.__new__(cls)
        on_build(client, tenant, database, settings)
        return client

    def on_build_admin(admin, settings):
        if live and store_of(settings) != "server":
            build_admin(admin, settings)
        else:
            admin._server = Backend()

    def refuse(*_):
        raise OSError("the oracle never opens a connection")

    Client.__init__, Client._validate_tenant_database = on_build, on_enter
    AsyncClient.create, AdminClient.__init__ = classmethod(on_build_async), on_build_admin
    socket.socket.connect = socket.socket.connect_ex = socket.getaddrinfo = refuse
