"""Saved models: one versioned file whose loading cannot run code, and scoring with them."""

from mlslib.saved.file import load_model, save_model
from mlslib.saved.scoring import predictions

__all__ = ["load_model", "predictions", "save_model"]
