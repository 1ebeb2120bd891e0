"""A graph to cells."""
