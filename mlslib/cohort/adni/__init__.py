"""ADNI's codes, and an invented download with its layout."""
