"""Watch and control DeepSeek Harness agents from a terminal."""

__version__ = "0.2.0"
