"""`--fix`: edits that are kept only when an analysis of the edited project proves them. Start at `plan`."""
