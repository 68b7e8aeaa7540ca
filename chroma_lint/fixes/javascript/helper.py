"""The module that a fix adds to a JavaScript project."""

from __future__ import annotations

from dataclasses import dataclass

from chroma_lint.chroma.names import DEFAULT_DATABASE, DEFAULT_TENANT

_TYPES = """\
import type { ChromaClient } from "chromadb";

type Options = NonNullable<ConstructorParameters<typeof ChromaClient>[0]>;

"""
_TYPED_PARAMETERS = "\n  options: Options = {},\n  open: (options: Options) => ChromaClient,\n"
_ADMIN = """\
  const { host = "localhost", port = 8000, ssl = false } = options;
  const url = options.path ? new URL(options.path) : undefined;
  const admin = new AdminClient({
    ...options,
    host: url ? url.hostname : host,
    port: url ? Number(url.port) : port,
    ssl: url ? url.protocol === "https:" : ssl,
  });
"""
_ADMIN_BY_HOST = """\
  const { host = "localhost", port = 8000, ssl = false } = options;
  const admin = new AdminClient({ ...options, host, port, ssl });
"""


@dataclass(frozen=True)
class Helper:
    name: str
    database: str
    is_off: str
    """The condition under which it leaves the options alone. Empty if only tests use it."""
    is_module: bool
    is_typed: bool
    is_before_version_3: bool
    may_get_a_url: bool
    spares_other_databases: bool

    def code(self) -> str:
        def typed(annotation: str) -> str:
            return annotation if self.is_typed else ""

        when = "In tests it gets" if self.is_off else "It gets"
        parameters = _TYPED_PARAMETERS if self.is_typed else "options, open"
        spared = (
            f'options?.database && options.database !== "{DEFAULT_DATABASE}"' if self.spares_other_databases else ""
        )
        exits = "".join(f"  if ({each}) return open(options);\n" for each in (self.is_off, spared) if each)
        return (
            f'{typed(_TYPES)}const database = "{self.database}";\n\n'
            f"/** Opens a Chroma client. {when} a database of its own. */\n"
            f"{'export ' if self.is_module else ''}function {self.name}({parameters}){typed(': ChromaClient')} {{\n"
            f"{exits}"
            f'  const tenant = options?.tenant || "{DEFAULT_TENANT}";\n'
            "  const client = open({ ...options, tenant, database });\n"
            "  if (client.database !== database) return client; // a mock\n\n"
            "  // Chroma never creates a database by itself, and a constructor cannot wait.\n"
            f"  for (const method of {self._methods}{typed(' as const')}) {{\n"
            "    const original = client[method].bind(client);\n"
            f"    client[method] = async ({self._arguments}) => {{\n"
            "      await createDatabase({ ...options }, tenant);\n"
            f"      return original({self._arguments.partition(':')[0]});\n"
            "    };\n"
            "  }\n"
            "  return client;\n"
            "}\n\n"
            f"async function createDatabase(options{typed(': Options')}, tenant{typed(': string')}) {{\n"
            f'  const {{ AdminClient }} = {"await import" if self.is_module else "require"}("chromadb");\n'
            f"{self._admin}"
            "  // This fails if it exists already. Any other fault shows in the next request.\n"
            f"  await admin.createDatabase({{ name: database, {self._tenant} }}).catch(() => {{}});\n"
            "}\n"
        ) + ("" if self.is_module else f"\nmodule.exports = {{ {self.name} }};\n")

    @property
    def _methods(self) -> str:
        """Those that fail without the database. Older clients check for it before every request."""
        return '["init"]' if self.is_before_version_3 else '["createCollection", "getOrCreateCollection"]'

    @property
    def _arguments(self) -> str:
        return "" if self.is_before_version_3 else "args: Parameters<typeof original>[0]" if self.is_typed else "args"

    @property
    def _tenant(self) -> str:
        return "tenantName: tenant" if self.is_before_version_3 else "tenant"

    @property
    def _admin(self) -> str:
        if self.is_before_version_3:
            return "  const admin = new AdminClient(options);\n"
        return _ADMIN if self.may_get_a_url else _ADMIN_BY_HOST
