"""Watch and control DeepSeek Harness agents from a terminal."""

__version__ = "0.1.0"
