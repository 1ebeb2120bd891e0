"""Living in a real terminal: its input, leaving it, and reporting a crash on it."""
