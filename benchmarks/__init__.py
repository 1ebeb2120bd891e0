"""Measures dsh-tui beside its baselines. Run with `./run bench`."""
