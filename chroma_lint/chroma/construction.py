"""From a constructor's description and its arguments to the places that the client may point at."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from importlib import resources
from typing import Protocol

from chroma_lint.chroma import settings, stores
from chroma_lint.chroma.events import Store, Target
from chroma_lint.chroma.names import DEFAULT_DATABASE, DEFAULT_TENANT
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.narrowing import doubt_of, either
from chroma_lint.engine.strings import equals
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    TRUE,
    Cause,
    Choice,
    Const,
    Unknown,
    Value,
    boolean,
    is_none,
    options,
    string,
)
from chroma_lint.project.config import parse_constructors
from chroma_lint.project.constructors import Constructor, StoreRule
from chroma_lint.project.data_files import read_toml
from chroma_lint.system.process import Process

DEFAULT_NAMES = {"tenant": Const(DEFAULT_TENANT), "database": Const(DEFAULT_DATABASE)}
MAX_TARGETS = 200


class Given(Protocol):
    """A call's arguments, in its language's terms."""

    def argument(self, path: str | None) -> Value:
        """What is passed at a dotted path. It is, or includes, MISSING where nothing is."""

    def settings(self, path: str | None, *, at_import: bool) -> dict[str, Value] | None:
        """Chroma's settings as passed at a path, or else as they are by default. None where a language has none.

        `at_import` asks for the defaults of the moment when chromadb was imported.
        """

    def change_settings(self, path: str | None, fields: dict[str, Value]) -> None:
        """Chroma's factories write into the settings that they are handed."""


@cache
def built_in_constructors() -> tuple[Constructor, ...]:
    tables = [file for file in resources.files(__package__).iterdir() if file.name.endswith(".toml")]
    return tuple(
        constructor
        for file in sorted(tables, key=lambda file: file.name)
        for constructor in parse_constructors(read_toml(file.read_bytes())["constructors"], file.name)
    )


def constructors_for(process_settings: tuple[Constructor, ...], language: str) -> dict[str, Constructor]:
    """By dotted name. The project's own descriptions win."""
    described = (*built_in_constructors(), *process_settings)
    return {name: each for each in described if each.language == language for name in each.names}


class Construction:
    def __init__(self, process: Process, constructor: Constructor, given: Given) -> None:
        self.process = process
        self.constructor = constructor
        self.given = given
        self.choice: Cause | None = None
        """What picks among several targets."""
        self.may_delegate = False
        self.rules: list[StoreRule] = []
        """Those that gave a target."""

    def targets(self) -> tuple[Target, ...]:
        found: list[Target] = []
        for rule in self.constructor.stores:
            holds = self._holds(rule)
            if holds is not False and rule.kind == "client":
                self.may_delegate = True
            elif holds is not False:
                self.rules.append(rule)
                names = list(self._namespaces(rule))
                found += [target._replace(store=store) for store in self._stores(rule) for target in names]
            if holds:
                break
        return tuple(found[:MAX_TARGETS])

    def _read(self, path: str | None) -> Value:
        value = self.given.argument(path)
        self._note_choice(value, f"the value of {path}")
        return value

    def _note_choice(self, value: Value, what: str) -> None:
        if isinstance(value, Choice) and self.choice is None:
            place = value.place or self.process.it.place()
            self.choice = value.doubt or Cause(f"{what} depends on a condition that can't be decided", place)

    def _holds(self, rule: StoreRule) -> bool | None:
        answers = []
        for condition in rule.when:
            path, operator, wanted = (*re.split("(!?=)", condition, maxsplit=1), "", "")[:3]
            value = self._read(path)
            test = join(self._compare(option, operator, wanted) for option in options(value)) if operator else value
            answers.append(self.process.it.truth(test))
            if answers[-1] is None and self.choice is None:
                self.choice = doubt_of(value) or stores.cause_of(self.process, value)
        return False if False in answers else None if None in answers else True

    def _compare(self, value: Value, operator: str, wanted: str) -> Value:
        if wanted != "None":
            same = equals(value, Const(wanted)) if string(value) is None else Const(string(value) == wanted)
        elif isinstance(value, Unknown) and not value.truth:
            same = either(value)
        else:
            same = boolean(is_none(value) or (value is MISSING and operator == "!="))
        is_same = self.process.it.truth(same)
        return same if is_same is None else boolean(is_same == (operator == "="))

    def _stores(self, rule: StoreRule) -> list[Store]:
        process, given = self.process, self.given
        where = or_else(self._read(rule.at), lambda: Const(rule.default or "*"))
        if rule.kind in ("server", "cloud"):
            port = or_else(
                given.argument(rule.port), lambda: Const("8000" if rule.port and rule.kind == "server" else "")
            )
            given.change_settings(
                rule.settings, {"chroma_api_impl": Const(settings.SERVER_API), "chroma_server_host": where}
            )
            return stores.servers(process, where, port)
        if rule.kind != "settings":
            on_disk: dict[str, Value] = {"is_persistent": TRUE, "persist_directory": where}
            in_memory: dict[str, Value] = {"is_persistent": Const(False), "chroma_db_impl": NONE}
            forced = on_disk if rule.kind == "directory" else in_memory
            given.change_settings(rule.settings, forced)
        at_import = rule.kind == "settings" and self.constructor.returns in ("client", "admin")
        fields = None if rule.local_only else given.settings(rule.settings, at_import=at_import)
        fields = {**(fields or settings.DEFAULT_FIELDS), **({} if rule.kind == "settings" else forced)}
        return self._by_settings(fields)

    def _by_settings(self, fields: dict[str, Value]) -> list[Store]:
        process, found = self.process, []
        for name in ("chroma_api_impl", "is_persistent", "persist_directory"):
            self._note_choice(fields[name], f"the setting {name}")
        remote = {settings.is_remote(option) for option in options(fields["chroma_api_impl"])}
        if None in remote:
            cause = stores.cause_of(process, options(fields["chroma_api_impl"])[-1])
            return [Store("unknown", "*", None, cause)]
        if True in remote:
            found += stores.servers(process, fields["chroma_server_host"], fields["chroma_server_http_port"])
        if False in remote:
            is_legacy_disk = "parquet" in (string(fields["chroma_db_impl"]) or "")
            on_disk = is_legacy_disk or process.it.truth(fields["is_persistent"])
            if on_disk is None and self.choice is None:
                self.choice = stores.cause_of(process, fields["is_persistent"])
            found += [] if on_disk else [stores.MEMORY]
            found += [] if on_disk is False else stores.directories(process, fields["persist_directory"])
        return found

    def _namespaces(self, rule: StoreRule) -> Iterator[Target]:
        constructor = self.constructor
        given = {"tenant": self._read(constructor.tenant), "database": self._read(constructor.database)}
        if rule.ignores_namespace:
            passed = " and ".join(part for part, value in given.items() if value is not MISSING and not is_none(value))
            remark = f"the {passed} argument is accepted but ignored here" if passed else ""
            yield Target(stores.MEMORY, DEFAULT_NAMES["tenant"], DEFAULT_NAMES["database"], remark)
            return
        if rule.fixed_database is not None:
            given["database"] = Const(rule.fixed_database)
        for tenant in self._names("tenant", given["tenant"], rule):
            for database in self._names("database", given["database"], rule):
                yield self._namespace(tenant, database)

    def _names(self, part: str, value: Value, rule: StoreRule) -> Iterator[Value]:
        """The options for a tenant or database. An empty one is NONE."""
        policy = self.constructor.empty_name
        for option in options(value):
            is_empty = is_none(option) or string(option) == ""
            if (is_empty and policy == "environment") or (option is MISSING and rule.kind == "cloud"):
                variable = self.process.environment.peek(f"CHROMA_{part.upper()}")
                yield from (each if each is not MISSING and string(each) != "" else NONE for each in options(variable))
            elif option is MISSING or (is_empty and policy == "default"):
                yield DEFAULT_NAMES[part]
            else:
                yield from [NONE] if is_empty else options(self.process.it.to_text(option))

    def _namespace(self, tenant: Value, database: Value) -> Target:
        if tenant is not NONE and database is not NONE:
            return Target(stores.MEMORY, tenant, database)
        if self.constructor.empty_name == "error":
            tenant, database = (Const("None") if name is NONE else name for name in (tenant, database))
            return Target(stores.MEMORY, tenant, database, remark="Chroma refuses an empty name", is_rejected=True)
        if self.constructor.language == "javascript" and (tenant is not NONE or database is not NONE):
            empty, dropped = ("tenant", "database") if tenant is NONE else ("database", "tenant")
            remark = f"an empty {empty} makes the client discard the {dropped} too"
            return Target(stores.MEMORY, DEFAULT_NAMES["tenant"], DEFAULT_NAMES["database"], remark)
        return Target(
            stores.MEMORY,
            DEFAULT_NAMES["tenant"] if tenant is NONE else tenant,
            DEFAULT_NAMES["database"] if database is NONE else database,
        )
