"""From Python source to the shared tree. Start at `scan` for what a whole file holds, and at `read` for the rest."""
