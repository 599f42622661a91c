"""This library's own classifier."""
