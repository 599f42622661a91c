"""Study files: which tables make up a cohort, and how they join."""
