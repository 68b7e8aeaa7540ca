"""The pytest plugin and the purge: the only code that imports chromadb."""
