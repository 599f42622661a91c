import pandas as pd

from mlslib import load_cohort
from mlslib.evaluation.evidence import Sample
from mlslib.plotting import colour, comparison_figure, panel
from mlslib.plotting.cohorts import modality_colour
from mlslib.plotting.style import key_figures


def test_the_key_names_only_the_families_that_are_drawn():
    auc = pd.DataFrame({"IMLS": [0.8, 0.9], "PCA (first)": [0.7, 0.8], "Attf": [0.7, 0.9]})
    (key,) = key_figures([comparison_figure(Sample("", "", {"AUC": auc}), metrics=["AUC"])])
    assert [text.get_text() for text in key.legends[0].texts] == [
        "Features side by side",
        "Fills the gaps first",
        "‡ Simpler than in its source",
    ]
    figure, ax = panel("Names without their colours", "")
    ax.plot([0, 1], ["PCA", "Zero"], color="black")
    assert not key_figures([figure])


def test_a_modality_keeps_its_colour_and_curves_can_be_told_apart():
    simulated, real = load_cohort("simulated"), load_cohort("craig-schapiro")
    cohorts = simulated, simulated.select(["csf"]), real
    assert len({modality_colour(cohort, "csf") for cohort in cohorts}) == 1
    assert len({modality_colour(real, name) for name in real.modalities}) == 3
    curves = ["Fusion", "IMLS", "hLRR", "Logistic", "RBF SVM", "Forest", "Boosting"]
    assert len(set(map(colour, curves))) == len(curves)
