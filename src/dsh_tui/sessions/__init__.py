"""Keeps sessions folded as their logs grow, and joins each with what lies around it."""
