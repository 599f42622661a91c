"""The comparison methods of both papers, as scikit-learn estimators."""
