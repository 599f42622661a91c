"""Figures, tables, claims and the book that holds them."""
