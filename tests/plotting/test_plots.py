import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from mlslib import plotting
from mlslib.cohort import simulate
from mlslib.evaluation import Experiment, Results, tables
from mlslib.evaluation.fold import Fold
from mlslib.evaluation.statistics import Effect, friedman_nemenyi

STRENGTH = {"good": 1.0, "fair": 0.4, "wrong": -0.5}


@pytest.fixture(scope="module")
def results():
    experiment = Experiment(simulate().by_task(name="AD vs MCI")[0], dict.fromkeys(STRENGTH))
    rng, sides = np.random.default_rng(0), 2.0 * experiment.y - 1
    folds = {
        name: [Fold(rng.normal(strength * sides[test])) for _, test in experiment.splits]
        for name, strength in STRENGTH.items()
    }
    return Results(experiment, folds)


@pytest.fixture
def ax():
    return Figure().subplots()


def auc(results, method):
    folds = results.predictions(method).groupby("fold")
    return 100 * np.mean([roc_auc_score(fold["y"], fold["score"]) for _, fold in folds])


def dots(ax):
    """Each row's label and the position of its dot."""
    at = {
        line.get_ydata()[0]: line.get_xdata()[0] for line in ax.lines if line.get_marker() in "oD"
    }
    return {label.get_text(): at.get(row) for row, label in enumerate(ax.get_yticklabels())}


def test_a_comparison_shows_each_methods_mean(results, ax):
    shown = dots(plotting.plot_comparison(results, "AUC", ax=ax))
    assert shown == pytest.approx({name: auc(results, name) for name in STRENGTH})


def test_accuracy_has_a_line_for_the_larger_class(results, ax):
    (line,) = (
        x for x in plotting.plot_comparison(results, "ACC", ax=ax).lines if x.get_ls() == ":"
    )
    assert line.get_xdata()[0] == pytest.approx(100 * 393 / 579)


def test_a_difference_is_the_first_minus_the_second(results, ax):
    shown = dots(plotting.plot_differences(results, {"lead": ("good", "fair")}, "AUC", ax))
    assert shown["lead"] == pytest.approx(auc(results, "good") - auc(results, "fair"))
    cell = tables.pairwise_table([results], "fair", "AUC").loc["good"].item()
    assert cell.startswith(f"−{shown['lead']:.1f} (") and cell.endswith("*")


def test_the_area_under_each_roc_curve_is_its_auc(results, ax):
    _, *curves = plotting.plot_roc(results, "good", ax).lines
    for name, curve in zip(STRENGTH, curves, strict=True):
        assert 100 * np.trapezoid(*curve.get_data()[::-1]) == pytest.approx(
            auc(results, name), abs=0.7
        )
        assert curve.get_label() == f"{name} {auc(results, name):.1f}"


def test_the_best_method_has_rank_one(results, ax):
    shown = dots(plotting.plot_ranks(friedman_nemenyi(results.table("AUC")), "good", ax))
    assert shown == {"good": 1, "fair": 2, "wrong": 3}


def test_a_sweep_puts_each_method_at_its_value(results, ax):
    (curve,) = plotting.plot_sweep(results, {0.1: "wrong", 10: "good"}, ["AUC"], ax).lines
    assert_allclose(curve.get_data(), [[0.1, 10], [auc(results, "wrong"), auc(results, "good")]])


def test_a_row_without_a_number_says_why(ax):
    effects = {"$x^$": "too few", "b": Effect(*[np.nan] * 4), "c": Effect(0.9, 0.8, 1.2, 0)}
    plotting.plot_intervals(effects, ax, limits=(0, 1)).figure.draw_without_rendering()
    assert [text.get_text() for text in ax.texts] == ["too few", "failed"]
    assert_allclose(ax.lines[0].get_xdata(), [80, 100])


def test_a_heatmap_has_its_first_row_at_the_bottom(ax):
    (image,) = plotting.plot_heatmap(pd.DataFrame([[1, 2], [3, 4]], [10, 20]), ax=ax).images
    assert image.get_array()[0].tolist() == [1, 2] and not ax.yaxis_inverted()


def test_availability_bands_cover_those_who_have_the_modality(ax):
    cohort = simulate()
    plotting.plot_availability(cohort, ax)
    for row, name in zip(ax.containers, cohort.modalities, strict=True):
        filled = [bar.get_width() for bar in row if np.ptp(bar.get_facecolor()[:3]) > 0]
        assert sum(filled) == cohort.availability[name].sum()


def test_a_brain_lights_the_named_side(ax):
    plotting.plot_brain(pd.Series({"mri_Hippocampus_L": 2.0}), simulate(), ax=ax)
    image = [own for own in ax.figure.axes if own.images][1].images[0]
    lit, (left, right, *_) = ~np.ma.getmaskarray(image.get_array()), image.get_extent()
    assert image.get_array().max() == 2
    assert (np.linspace(left, right, lit.shape[1])[lit.any(axis=0)] < 0).all()
