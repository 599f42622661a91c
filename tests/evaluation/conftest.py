import numpy as np
import pandas as pd
import pytest

from mlslib import Cohort, Task


@pytest.fixture
def make_cohort(make_data):
    def make(**options):
        X, y, positions = make_data(**options)
        table = pd.DataFrame(X).rename(columns="x{}".format)
        modalities = {name: list(table.columns[at]) for name, at in positions.items()}
        labels = pd.Series(np.array(["well", "ill"])[y])
        return Cohort("toy", table, labels, modalities, (Task("ill vs well", ("ill",), ("well",)),))

    return make
