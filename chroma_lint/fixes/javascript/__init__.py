"""The edits for a JavaScript client or suite."""
