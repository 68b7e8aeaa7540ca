"""Sites, where their clients point, and the verdict on each."""
