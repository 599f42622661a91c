"""hLRR, at fixed settings and tuned."""
