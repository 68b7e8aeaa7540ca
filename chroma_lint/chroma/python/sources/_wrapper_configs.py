"""The configuration objects that frameworks' stores are built from, with the fields that lead to Chroma."""

import os

import _model
import chromadb
import platformdirs
from pydantic import BaseModel, Field


class _Config(BaseModel):
    model_config = {"extra": "allow"}

    def __getattr__(self, name):
        return _model.unknown(f"the setting {name} isn't modelled")


class _Namespaced(_Config):
    tenant: str = chromadb.DEFAULT_TENANT
    database: str = chromadb.DEFAULT_DATABASE


class PersistentChromaDBVectorMemoryConfig(_Namespaced):
    client_type: str = "persistent"
    persistence_path: str = "./chroma_db"


class HttpChromaDBVectorMemoryConfig(_Namespaced):
    client_type: str = "http"
    host: str = "localhost"
    port: int = 8000


def _crewai_settings():
    if os.getenv("CREWAI_STORAGE_DIR"):
        directory = _model.unknown("CrewAI uses CREWAI_STORAGE_DIR only if it was set before the import", doubtful=True)
    else:
        directory = platformdirs.user_data_dir("crewai")
    return chromadb.Settings(persist_directory=directory, is_persistent=True)


class ChromaDBConfig(_Namespaced):
    provider: str = "chromadb"
    settings: object = Field(default_factory=_crewai_settings)


class QdrantConfig(_Config):
    provider: str = "qdrant"


class ChromaDbConfig(_Config):
    client: object = None
    path: object = None
    host: object = None
    port: object = None
    api_key: object = None
    tenant: object = None


class VectorStoreConfig(_Config):
    provider: str = "qdrant"
    config: object = None


class MemoryConfig(_Config):
    vector_store: VectorStoreConfig = Field(default_factory=VectorStoreConfig)
