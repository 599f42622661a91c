"""The analyses of a study: its gaps, sites and visits, and what each modality adds."""
