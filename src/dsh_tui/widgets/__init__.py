"""Textual widgets. They paint what the layers below have worked out."""
