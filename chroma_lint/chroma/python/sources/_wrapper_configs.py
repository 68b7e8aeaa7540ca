"""The configuration objects that frameworks' stores are built from, with the fields that lead to Chroma."""

import _model
import chromadb
from pydantic import BaseModel, Field


class _Config(BaseModel):
    model_config = {"extra": "allow"}

    def __getattr__(self, name):
        return _model.unknown(f"the setting {name} isn't modelled")


class Namespaced(_Config):
    tenant: str = chromadb.DEFAULT_TENANT
    database: str = chromadb.DEFAULT_DATABASE


class PersistentChromaDBVectorMemoryConfig(Namespaced):
    client_type: str = "persistent"
    persistence_path: str = "./chroma_db"


class HttpChromaDBVectorMemoryConfig(Namespaced):
    client_type: str = "http"
    host: str = "localhost"
    port: int = 8000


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
