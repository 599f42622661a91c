"""scikit-learn estimators for the papers' methods and our own."""
