import posixpath
from unittest import mock

import pytest

from chroma_lint.chroma.events import Connection
from chroma_lint.engine.spelling import spell
from tests.support.interpreting import interpret, run_for_real

DEFAULT = "default_tenant/default_database"
SETTINGS = "import chromadb\nfrom chromadb.config import Settings\n"
REMOTE = "chroma_api_impl='chromadb.api.fastapi.FastAPI', chroma_server_host='far.invalid', chroma_server_http_port=9"


def targets(source):
    events = interpret(SETTINGS + source).events
    return [target for event in events if isinstance(event, Connection) for target in event.targets]


def modelled(source):
    """Each client's store and namespace."""
    return [(each.store.label, f"{spell(each.tenant)}/{spell(each.database)}") for each in targets(source)]


def observed(source, directory):
    """The same for a real run, in which a recorder stands in for Chroma's client, so nothing is opened."""
    found = []

    def record(tenant, database, settings):
        if "fastapi" in settings.chroma_api_impl:
            store = f"{settings.chroma_server_host}:{settings.chroma_server_http_port}"
        else:
            store = f"./{posixpath.normpath(settings.persist_directory)}".removesuffix("/.")
            store = store if settings.is_persistent else "memory"
        found.append((store, f"{tenant}/{database}"))
        return mock.MagicMock()

    with mock.patch("chromadb.ClientCreator", record):
        run_for_real(f"{SETTINGS}{source}\nresult = None", directory)
    return found


LANGCHAIN = "import asyncio\nfrom langchain_chroma import Chroma\n"
LLAMA_INDEX = "from llama_index.vector_stores.chroma import ChromaVectorStore\n"


@pytest.mark.parametrize(
    ("source", "store", "namespace"),
    [
        (LANGCHAIN + "Chroma(database='unit_test')", "memory", DEFAULT),
        (LANGCHAIN + "Chroma('notes', None, 'data', database='')", "./data", DEFAULT),
        (LANGCHAIN + "Chroma(host='far.invalid', tenant='t', database='d')", "far.invalid:8000", "t/d"),
        (LANGCHAIN + f"Chroma(client_settings=Settings({REMOTE}), database='d')", "far.invalid:9", DEFAULT),
        (LANGCHAIN + "Chroma(client=chromadb.PersistentClient('own'), database='d')", "./own", DEFAULT),
        (LANGCHAIN + "Chroma.from_texts(['a'], None, None, None, 'notes', 'data')", "./data", DEFAULT),
        (
            LANGCHAIN + "Chroma.from_documents([], None, None, 'notes', 'data', database='d')",
            "./data",
            "default_tenant/d",
        ),
        (LANGCHAIN + "asyncio.run(Chroma.afrom_texts(['a'], None, persist_directory='data'))", "./data", DEFAULT),
        (LANGCHAIN + "Chroma(persist_directory='')", ".", DEFAULT),
        (LANGCHAIN + "class Own(Chroma): pass\nOwn(persist_directory='data')", "./data", DEFAULT),
        (LANGCHAIN + "class Own(Chroma): pass\nOwn.from_texts(['a'], persist_directory='data')", "./data", DEFAULT),
        (
            LLAMA_INDEX + "ChromaVectorStore(host='far.invalid', port=9, persist_dir='data', database='d')",
            "far.invalid:9",
            DEFAULT,
        ),
        (LLAMA_INDEX + "ChromaVectorStore.from_params('notes', persist_dir='data', database='d')", "./data", DEFAULT),
        (LLAMA_INDEX + "ChromaVectorStore.from_params('notes', 'far.invalid', 9)", "far.invalid:9", DEFAULT),
        (LLAMA_INDEX + "ChromaVectorStore(chromadb.EphemeralClient().create_collection('notes'))", "memory", DEFAULT),
    ],
)
def test_against_the_real_package(tmp_path, source, store, namespace):
    with mock.patch("chromadb.utils.batch_utils.create_batches", return_value=[]):
        assert observed(source, tmp_path) == [(store, namespace)]
    assert modelled(source) == [(store, namespace)]


def test_from_texts_on_an_instance_builds_a_second_store(tmp_path):
    source = LANGCHAIN + "Chroma().from_texts(['a'], None, persist_directory='data')"
    with mock.patch("chromadb.utils.batch_utils.create_batches", return_value=[]):
        assert observed(source, tmp_path) == modelled(source) == [("memory", DEFAULT), ("./data", DEFAULT)]


OWN_SETTINGS = "class Own(Settings):\n    is_persistent: bool = True\n    persist_directory: str = 'own'\n"
WRITE = "open({!r}, 'w').write('IS_PERSISTENT=1\\npersist_directory=saved')\n".format


@pytest.mark.parametrize(
    ("source", "settings", "store"),
    [
        (OWN_SETTINGS, "Own()", "./own"),
        (OWN_SETTINGS + "os.environ['Is_Persistent'] = 'no'", "Own()", "memory"),
        (
            OWN_SETTINGS + "    model_config = {'env_prefix': 'MY_'}\nos.environ['MY_IS_PERSISTENT'] = '0'",
            "Own()",
            "memory",
        ),
        (WRITE(".env"), "Settings()", "./saved"),
        (WRITE(".env"), "Settings(_env_file=None)", "memory"),
        (WRITE("other.env"), "Settings(_env_file='other.env')", "./saved"),
        ("", "Settings(IS_PERSISTENT='yes', Persist_Directory='data')", "./data"),
        ("", "Settings.model_validate({'is_persistent': True})", "./chroma"),
        ("", "Settings(**Settings(is_persistent=True).model_dump())", "./chroma"),
        ("", "Settings().model_copy(update={'is_persistent': True})", "./chroma"),
        ("first = Settings(is_persistent=True)\ncopy.deepcopy(first).is_persistent = False", "first", "./chroma"),
        ("first = Settings()\ncopy.copy(first).is_persistent = True", "first", "memory"),
    ],
)
def test_settings_against_the_real_package(tmp_path, source, settings, store):
    source = f"import copy, os\n{source}\nchromadb.Client({settings})"
    assert observed(source, tmp_path) == modelled(source) == [(store, DEFAULT)]


COMMUNITY = "from langchain_community.vectorstores import Chroma\n"
HAYSTACK = "from haystack_integrations.document_stores.chroma import ChromaDocumentStore as Store\n"
MEM0 = "from mem0 import Memory\nfrom mem0.configs.base import MemoryConfig\n"
CREWAI = "from crewai.rag.chromadb.config import ChromaDBConfig\nfrom crewai.rag.config.utils import set_rag_config\n"
AGNO = "from agno.vectordb.chroma import ChromaDb\n"
AUTOGEN = "import autogen_ext.memory.chromadb as m\n"
KERNEL = "from semantic_kernel.connectors.chroma import ChromaCollection, ChromaStore\n"


def mem0(**config):
    return str({"vector_store": {"provider": "chroma", "config": config}})


@pytest.mark.parametrize(
    ("source", "store", "namespace"),
    [
        (COMMUNITY + "Chroma.from_documents([], None, None, 'notes', 'data')", "./data", DEFAULT),
        (COMMUNITY + "Chroma(persist_directory='data', client_settings=Settings())", "memory", DEFAULT),
        (
            COMMUNITY + "Chroma(persist_directory='data', client_settings=Settings(is_persistent=True))",
            "./data",
            DEFAULT,
        ),
        ("from langchain.vectorstores.chroma import Chroma\nChroma()", "memory", DEFAULT),
        (HAYSTACK + "Store()", "memory", DEFAULT),
        (HAYSTACK + "Store(persist_path='data', database='d')", "./data", DEFAULT),
        (HAYSTACK + "Store(host='far.invalid', port=9)", "far.invalid:9", DEFAULT),
        (HAYSTACK + f"Store(client_settings=dict({REMOTE}))", "far.invalid:9", DEFAULT),
        (MEM0 + f"Memory.from_config({mem0(path='data', tenant='t')})", "./data", DEFAULT),
        (MEM0 + f"Memory.from_config({mem0()})", "/tmp/chroma", DEFAULT),
        (MEM0 + f"Memory.from_config({mem0(api_key='k', tenant='t')})", "api.trychroma.com", "t/mem0"),
        (MEM0 + f"Memory(MemoryConfig(**{mem0(host='far.invalid', port=9)}))", "far.invalid:9", DEFAULT),
        ("from mem0.vector_stores.chroma import ChromaDB\nChromaDB('notes')", "./db", DEFAULT),
        (CREWAI + "set_rag_config(ChromaDBConfig())", "~/.local/share/<project>", DEFAULT),
        (CREWAI + "set_rag_config(ChromaDBConfig(database='d', settings=Settings()))", "./chroma", "default_tenant/d"),
        (AGNO + "ChromaDb('notes', path='data')", "memory", DEFAULT),
        (AGNO + "ChromaDb('notes', persistent_client=True, database='d')", "./tmp/chromadb", "default_tenant/d"),
        (AUTOGEN + "m.ChromaDBVectorMemory()", "./chroma_db", DEFAULT),
        (
            AUTOGEN + "m.ChromaDBVectorMemory(m.PersistentChromaDBVectorMemoryConfig(persistence_path='a'))",
            "./a",
            DEFAULT,
        ),
        (
            AUTOGEN + "m.ChromaDBVectorMemory(m.HttpChromaDBVectorMemoryConfig(tenant='t', database='d'))",
            "localhost:8000",
            "t/d",
        ),
        (KERNEL + "ChromaStore()", "memory", DEFAULT),
        (KERNEL + "ChromaCollection(dict, persist_directory='data', database='d')", "./data", DEFAULT),
    ],
)
def test_wrappers_that_are_not_installed(source, store, namespace):
    assert modelled(source) == [(store, namespace)]


@pytest.mark.parametrize(
    "source",
    [
        MEM0 + "Memory()",
        MEM0 + "Memory(MemoryConfig())",
        MEM0 + "Memory.from_config({'vector_store': {'provider': 'qdrant', 'config': {'path': 'data'}}})",
        CREWAI + "from crewai.rag.qdrant.config import QdrantConfig\nset_rag_config(QdrantConfig())",
    ],
)
def test_another_provider_is_no_site(source):
    assert modelled(source) == []


@pytest.mark.parametrize(
    "call",
    [
        LANGCHAIN + "Chroma(database='unit_test')",
        LLAMA_INDEX + "ChromaVectorStore(database='unit_test')",
        HAYSTACK + "Store(persist_path='data', database='unit_test')",
        KERNEL + "ChromaStore('data', database='unit_test')",
    ],
)
def test_a_database_that_is_ignored_is_remarked_on(call):
    assert [target.remark for target in targets(call)] == ["the database argument is accepted but ignored here"]


@pytest.mark.parametrize(
    "lines",
    [
        "with ChromaContainer() as c:\n    chromadb.HttpClient(c.get_config()['host'], c.get_config()['port'])",
        "c = DockerContainer('c').with_exposed_ports(8000).start()\nchromadb.HttpClient(c.get_container_host_ip())",
        "c = DockerContainer('chroma')\nchromadb.HttpClient('localhost', int(c.get_exposed_port(8000)))",
    ],
)
def test_a_container_is_a_throwaway_server(lines):
    imports = (
        "from testcontainers.chroma import ChromaContainer\nfrom testcontainers.core.container import DockerContainer\n"
    )
    assert [target.store.kind for target in targets(imports + lines)] == ["disposable"]
