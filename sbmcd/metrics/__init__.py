"""Agreement with a truth, and scores that need none."""
