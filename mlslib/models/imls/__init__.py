"""CMLS and IMLS, at fixed settings and tuned."""
