"""The operations where the time goes. Each has a numba version and a portable torch version."""
