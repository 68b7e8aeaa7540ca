"""embedchain's application, which keeps its data in Chroma unless it is given another store."""

import _model
import embedchain
import yaml


class ChromaDbConfig:
    def __init__(
        self,
        collection_name=None,
        dir=None,
        host=None,
        port=None,
        batch_size=100,
        allow_reset=False,
        chroma_settings=None,
    ):
        self.collection_name = collection_name or "embedchain_store"
        self.dir = dir
        self.host = host
        self.port = port
        self.chroma_settings = chroma_settings


def app(id=None, name=None, config=None, db=None, *arguments, **options):
    return None if db else embedchain.app.ChromaDB()


def app_from_config(config_path=None, config=None, auto_deploy=False, yaml_path=None):
    path = config_path or yaml_path
    if path:
        text = _model.read_file(path)
        config = _model.unknown("its configuration isn't in the project", doubtful=True)
        if text is not None:
            config = yaml.safe_load(text)
    store = (config or {}).get("vectordb", {})
    if store.get("provider", "chroma") == "chroma":
        return embedchain.vectordb.chroma.ChromaDB(ChromaDbConfig(**store.get("config", {})))
    return None
