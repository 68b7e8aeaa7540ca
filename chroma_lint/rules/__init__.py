"""One module per rule: a pure function from evidence to findings."""
