"""The screen of every session."""
