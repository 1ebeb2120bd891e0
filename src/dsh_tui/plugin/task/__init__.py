"""The job that carries out a supervised task inside the host. What to do is decided in `rules/task`."""
