"""Put a model behind the adjustment for a cohort's site and covariates."""

from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.models.adjust import Adjuster, adjusted_for


def adjusting_columns(cohort: Cohort) -> tuple[str, ...]:
    """The columns of ``cohort.subjects`` that an adjusted model needs beside the features."""
    return tuple(adjusted_for(cohort.site, cohort.covariates))


def model_input(cohort: Cohort) -> pd.DataFrame:
    """The X for an adjusted model: the features, and then the site and the covariates."""
    return pd.concat([cohort.X, cohort.subjects[list(adjusting_columns(cohort))]], axis=1)


def adjusted(estimator: Any, cohort: Cohort) -> Any:
    """A pipeline of the steps ``adjust`` and ``model``, to fit to ``model_input(cohort)``.

    If the cohort has neither site nor covariates, this is the estimator itself.
    """
    names = adjusting_columns(cohort)
    if clash := [name for name in names if name in cohort.X.columns]:
        raise InputError(f"{listing(clash)} cannot be both a feature and a site or covariate.")
    if not names:
        return estimator
    step = Adjuster(cohort.site, cohort.covariates, cohort.modalities)
    # A flat pipeline, so that every step that takes the persons is given them.
    rest = estimator.steps if isinstance(estimator, Pipeline) else [("model", estimator)]
    return Pipeline([("adjust", step), *rest])
