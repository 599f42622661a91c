"""From users' files to a ``Cohort``: tables, study files and ADNI."""
