"""JavaScript and TypeScript: their syntax, index, semantics, libraries and test runners."""
