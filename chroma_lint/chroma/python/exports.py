"""Which public names the models in sources/ supply."""

from __future__ import annotations

from chroma_lint.python.libraries.third_party.exports import aliases_for

_EXPORTS = (
    # The model, the modules that export its names, and the names. `a=b` exports the model's `b` as `a`.
    ("_wrapper_configs", "autogen_ext.memory.chromadb", "PersistentChromaDBVectorMemoryConfig"),
    ("_wrapper_configs", "autogen_ext.memory.chromadb", "HttpChromaDBVectorMemoryConfig"),
    ("_chroma_settings", "chromadb chromadb.config", "Settings"),
    ("_embedchain", "embedchain.config embedchain.config.vector_db.chroma", "ChromaDbConfig"),
    ("embedchain.vectordb.chroma", "embedchain.app", "ChromaDB"),
    ("crewai.rag.factory", "crewai.rag.config.utils", "create_client"),
    ("_crewai", "crewai.rag.chromadb.config", "ChromaDBConfig"),
    ("_wrapper_configs", "crewai.rag.qdrant.config", "QdrantConfig"),
    ("_wrapper_configs", "mem0.configs.base mem0.vector_stores.configs", "MemoryConfig VectorStoreConfig"),
    ("_wrapper_configs", "mem0.configs.vector_stores.chroma", "ChromaDbConfig"),
    ("_containers", "testcontainers.chroma testcontainers.community.chroma", "ChromaContainer=Container"),
)
ALIASES = aliases_for(_EXPORTS)
