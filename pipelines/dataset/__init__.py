"""A dataset's folder: its lock, its commit, its card and its rows."""
