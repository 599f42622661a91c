from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from mlslib.cohort.simulator import simulate
from mlslib.evaluation import dong_experiments as dong
from mlslib.evaluation import hlrr_experiments as hlrr
from mlslib.evaluation import hlrr_probes as probes
from mlslib.evaluation.fold import Fold
from mlslib.evaluation.profiles import PROFILES
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import job_keys
from mlslib.report import hlrr_figures, hlrr_findings, hlrr_pictures
from mlslib.solvers.hlrr.problem import HLRRProblem

QUICK, STANDARD = PROFILES["quick"], PROFILES["standard"]


@cache
def cohort():
    return simulate(scale=0.2)


def staged(design, is_good, profile=QUICK):
    """Results in which the chosen methods are always right, and the others always wrong."""
    experiment = design(cohort(), profile)[0]
    signs = [2.0 * experiment.y[test] - 1 for _, test in experiment.splits]
    folds = {
        name: [Fold(sign if is_good(name) else -sign) for sign in signs]
        for name in experiment.estimators
    }
    return Results(experiment, folds)


def test_the_chapters_reuse_the_fits_of_the_main_comparison():
    main = job_keys(dong.comparison(cohort(), QUICK)[0])
    for design in (hlrr.against_svm, hlrr.readings):
        own = job_keys(design(cohort(), QUICK)[0])
        assert (own[hlrr.FULL], own[hlrr.SVM]) == (main[hlrr.FULL], main[hlrr.SVM])


def test_the_gammas_left_out_of_the_paper_grid_all_give_zero():
    lowest = min(hlrr.hlrr_method(None, PROFILES["paper"]).gammas)
    learner = probes.one_group(np.tile([[1.0], [-1.0]], (100, 3)))
    penalties = learner.penalties(hlrr.HLRR(lam=0, gamma=lowest).recipe())
    assert HLRRProblem(learner.points, np.zeros((200, 200))).is_trivial(penalties)


def test_the_lams_and_betas_left_out_of_the_paper_grid_repeat_its_lowest():
    search = hlrr.hlrr_method(None, PROFILES["paper"])
    block = probes.standardised(probes.sample(cohort(), 60))
    lowest, left_out = (
        probes.one_group(block).solve(hlrr.HLRR(None, lam, beta, 1.0).recipe()).Z
        for lam, beta in ((min(search.lams), min(search.betas)), (1e-7, 1e-7))
    )
    assert 0 < np.linalg.norm(lowest - left_out) < 1e-3 * np.linalg.norm(lowest)


def test_corruption_changes_the_stated_share_and_keeps_the_gaps():
    clean, noisy = (design(cohort(), QUICK)[0].X for design in (hlrr.ablation, hlrr.corrupted))
    shift = ((noisy - clean) / clean.std()).abs().to_numpy()[clean.notna()]
    assert noisy.isna().equals(clean.isna())
    assert (shift > 0).mean() == pytest.approx(hlrr.CORRUPTED_SHARE, abs=0.01)
    np.testing.assert_allclose(shift[shift > 0], hlrr.CORRUPTION_SIZE)


def test_the_balanced_svm_weights_its_classes():
    experiment = hlrr.readings(cohort(), QUICK)[2]
    model = experiment.estimators[hlrr.BALANCED_SVM].estimator
    (target,) = model._prepare(experiment.X, experiment.y)[1]
    assert target.y.sum() > 0 and target.weight @ target.y == pytest.approx(0, abs=1e-9)


def test_the_error_term_finds_planted_errors():
    sample = probes.sample(simulate(), 150)
    table = probes.denoising(sample, n_draws=1)
    assert table.dropna()["found"].max() > 0.9 and table.dropna()["left"].min() < 0.7
    assert len(hlrr_figures.denoising_figure(sample, table).axes) == 2
    assert f"{table.dropna()['left'].min():.0%}" in hlrr_findings.denoising(sample, table)


def test_both_solvers_are_traced_to_the_target():
    sample = probes.sample(cohort(), 30)
    traces = probes.solver_traces(sample)
    fast, *published = traces.values()
    best = min(trace.n_iter for trace in published if trace.n_iter)
    assert fast.excess[fast.n_iter - 1] <= probes.TARGET < fast.excess[fast.n_iter - 2]
    assert fast.n_iter < best and f"takes {best}" in hlrr_findings.convergence(sample, traces)
    assert len(hlrr_figures.convergence_figure(sample, traces).axes[0].lines) == 5
    stuck = {**traces, "fast": replace(fast, excess=np.ones(4))}
    assert "is not within" in hlrr_findings.convergence(sample, stuck)


def test_the_prose_follows_the_results():
    ahead, behind = (staged(hlrr.against_svm, name.__eq__) for name in (hlrr.FULL, hlrr.SVM))
    assert hlrr_findings.against_svm([ahead]).endswith("in no task.")
    assert hlrr_findings.against_svm([behind]).endswith("in AD vs NC (simulated).")
    svms = {hlrr.SVM, hlrr.BALANCED_SVM}
    assert hlrr_findings.blame(staged(hlrr.readings, lambda _: True)) == ""
    assert "No other reading" in hlrr_findings.blame(staged(hlrr.readings, svms.__contains__))
    rescued = staged(hlrr.readings, (svms | {hlrr.DENOISED}).__contains__)
    assert hlrr_findings.blame(rescued).endswith("with “SVMs on XZ”.")


@pytest.mark.parametrize(
    ("good", "spread", "best_inside"),
    [((0.1, 1, 10), 0, True), ((0.1, 10), 100, True), ((1e7,), 0, False)],
)
def test_the_sensitivity_follows_the_results(good, spread, best_inside):
    names = {hlrr.sweep_name(name, value) for name in hlrr.SYMBOLS for value in good}
    results = staged(hlrr.parameters, names.__contains__, STANDARD)
    sentence = hlrr_findings.sensitivity([results])[-1]
    assert f"γ moves AUC by up to {spread:.1f} points" in sentence
    assert sentence.endswith("in the one task." if best_inside else "in no task.")
    curve = hlrr_figures.sweep_figure(results, "gamma").axes[0].lines[1]
    assert curve.get_xdata()[curve.get_ydata() == 100].tolist() == list(good)


def test_the_picture_of_the_groups_has_all_seven():
    labels = [tick.get_text() for tick in hlrr_pictures.groups_figure().axes[0].get_yticklabels()]
    assert len(labels) == 7 and "MRI (805)" in labels
