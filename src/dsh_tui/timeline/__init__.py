"""A log as rows: their index, search and time travel."""
