"""Acting on sessions through their host."""
