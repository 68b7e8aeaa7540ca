"""The little that is known about common packages that have no model. Any other may change what it is handed."""

from __future__ import annotations

import re

from chroma_lint.engine.keepers import ANYTHING, CALCULATOR, SERVICE, Conduct
from chroma_lint.javascript.semantics.resolution import is_built_in
from chroma_lint.javascript.semantics.resolution.manifests import split_package

_LOGGERS = "bunyan consola debug log4js loglevel morgan ora pino pino-http tslog winston @opentelemetry @sentry"
_CLIENTS = (
    "ai axios cohere-ai cross-fetch got groq-sdk ioredis ky langchain mongodb mongoose mysql2 needle node-fetch "
    "nodemailer ofetch ollama openai pg redis sqlite3 better-sqlite3 superagent undici ws @ai-sdk @anthropic-ai "
    "@aws-sdk @azure @chroma-core @google @google-cloud @huggingface @langchain @mistralai @octokit @pinecone-database "
    "@prisma @qdrant @supabase @xenova chromadb chromadb-client duckdb @duckdb"
)
_SERVERS = "body-parser compression cookie-parser cors express express-rate-limit helmet multer react @nestjs"
_CALCULATORS = (
    "bcrypt bcryptjs chalk cheerio date-fns dayjs js-yaml jsonwebtoken marked mime minimatch moment picocolors semver "
    "uuid validator yaml"
)
_CONDUCTS = {
    **dict.fromkeys(f"{_LOGGERS} {_CLIENTS} {_SERVERS}".split(), SERVICE),
    **dict.fromkeys(_CALCULATORS.split(), CALCULATOR),
}
_FOR_TESTS_OR_INPUT = re.compile(
    r"(@jest|jest|bun:test|test|chai|sinon|supertest|nock|msw|@testing-library|zod|joi|yup|ajv|commander|yargs|inquirer"
    r"|@inquirer|@clack|prompts|lodash(-es)?|ramda|vue|svelte|react-dom|next|fastify|@modelcontextprotocol)([./]|$)"
)
_RUNS_NO_FILE = re.compile(
    r"(serve-static|@fastify/static|glob|fast-glob|globby|tinyglobby|ignore"
    r"|chokidar|simple-git|archiver|tar|typescript|ts-morph|tree-sitter|eslint|prettier|esbuild|pathe|upath"
    r"|swagger-jsdoc|vite|vitest|@vitejs|vite-tsconfig-paths|@playwright|ts-jest|next/jest"
    r"|assert|crypto|dotenv|fs|fs-extra|module|os|path|process|url|util)([./]|$)"
)


def is_little_known(dotted: str) -> bool:
    """Whether a package may do anything at all, such as open a store."""
    is_known = is_built_in(dotted.partition(".")[0]) or _FOR_TESTS_OR_INPUT.match(dotted)
    return may_load_paths(dotted) and not is_known


def may_load_paths(dotted: str) -> bool:
    """Whether a package, or one of its functions, may run a file whose path it is handed."""
    name = dotted.removeprefix("node:")
    return not _RUNS_NO_FILE.match(name) and not conduct_of(name).only_reads


def may_change_objects(package: str) -> bool:
    return package.startswith("lodash") or is_little_known(package)


def conduct_of(dotted: str) -> Conduct:
    package = split_package(dotted)[0].partition(".")[0]
    return _CONDUCTS.get(package) or _CONDUCTS.get(package.partition("/")[0], ANYTHING)
