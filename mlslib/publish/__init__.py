"""Runs the notebooks, builds the site, and compares a build with the reference."""

from mlslib.publish.chapter import Chapter

__all__ = ["Chapter"]
