"""The solvers of CMLS and IMLS."""
