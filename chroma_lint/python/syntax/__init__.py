"""From Python source to the shared tree. Start at `scan` for a quick look, and at `read` for the rest."""
