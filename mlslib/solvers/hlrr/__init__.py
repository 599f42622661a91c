"""The solvers of hLRR."""
