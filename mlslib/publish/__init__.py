"""Runs the notebooks, builds the site, and compares a build with the reference."""
