"""Saved models: one versioned file whose loading cannot run code."""

from mlslib.saved.file import load_model, save_model

__all__ = ["load_model", "save_model"]
