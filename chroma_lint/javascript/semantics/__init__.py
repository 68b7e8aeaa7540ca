"""JavaScript and TypeScript: lowering through tree-sitter, and their semantics."""
