"""A fitted estimator that knows what it was fitted to, and scores nobody beyond that."""

from mlslib.models.predictor import Predictor, WithheldWarning

__all__ = ["Predictor", "WithheldWarning"]
