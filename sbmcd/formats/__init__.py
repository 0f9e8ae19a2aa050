"""Files in; assignments and models out."""
