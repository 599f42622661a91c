"""Solvers that only the comparison methods use."""
