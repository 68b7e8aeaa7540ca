"""What is known about packages that have no model. Any other may do anything with what it is handed."""

from __future__ import annotations

from chroma_lint.engine.keepers import CALCULATOR, INJECTOR, PARALLEL, SERVICE, Conduct

_SERVICES = """
    aiofiles aiohttp aiosqlite anthropic asyncpg azure boto3 botocore cohere docker elasticsearch fastembed google groq
    httpx huggingface_hub keyring litellm minio mistralai motor neo4j ollama openai pinecone posthog prometheus_client
    psutil psycopg psycopg2 pymongo pymysql qdrant_client redis requests sentence_transformers sentry_sdk slack_sdk
    supabase torch transformers urllib3 voyageai weaviate websockets
    colorama rich streamlit tabulate termcolor tqdm opentelemetry matplotlib plotly
    aiocache backoff cachetools deprecated diskcache langfuse langsmith limits logfire ratelimit retry slowapi tenacity
    coverage freezegun loguru responses respx structlog time_machine tzlocal
"""
_CALCULATORS = """
    PIL PyPDF2 bs4 dateutil docx fitz frontmatter jsonschema jwt lxml nltk numpy packaging pandas
    pdfplumber pymupdf pypdf pytest pytz rank_bm25 rapidfuzz regex scipy sklearn slugify spacy tiktoken
    astroid black langchain_text_splitters libcst parso pygments tree_sitter
"""
_STANDARD_CALCULATORS = """
    array ast base64 binascii bisect bz2 calendar codecs colorsys csv datetime decimal difflib email fnmatch fractions
    gzip hashlib heapq hmac html ipaddress itertools json keyword lzma math mimetypes numbers operator pickle plistlib
    pprint re reprlib shlex statistics string struct textwrap tokenize unicodedata xml zlib
    socket.inet_aton socket.inet_pton urllib.parse.urldefrag
"""
_INJECTORS = "dependency_injector dishka inject injector kink lagom punq rodi svcs wireup"
_PARALLEL = """
    aiomultiprocess anyio.to_process.run_sync apache_beam billiard dask distributed ipyparallel joblib loky mpire
    multiprocess p_tqdm pathos pebble pyspark ray torch.multiprocessing.spawn tqdm.contrib.concurrent.process_map
"""
_EXTENDED_BY_NAME = "jinja2 markdown"

CONDUCTS: dict[str, Conduct] = {
    **dict.fromkeys(_SERVICES.split(), SERVICE),
    **dict.fromkeys((_CALCULATORS + _STANDARD_CALCULATORS).split(), CALCULATOR),
    **dict.fromkeys(_PARALLEL.split(), PARALLEL),
    **dict.fromkeys(_INJECTORS.split(), INJECTOR),
    **dict.fromkeys(_EXTENDED_BY_NAME.split(), Conduct(only_reads=True, computes=True, loads_by_name=True)),
}
