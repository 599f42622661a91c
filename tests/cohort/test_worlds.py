import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from mlslib import InputError
from mlslib.cohort import Task, World, ceiling, simulate
from mlslib.cohort.simulator import STAGES, draw
from mlslib.evaluation.experiment import Experiment
from mlslib.models.logistic import cost

TASK = Task("AD vs MCI", ("AD",), ("MCI",))
OPPOSITE = World(subtypes=((0.6, 1, 1), (0.4, -1, -0.5)))
NOTHING = World(mri={}, pet={}, csf=(0, 0, 0))


def test_the_default_draw_does_not_change():
    cohort = simulate()
    table = cohort.X.round(6).join(cohort.subjects).join(cohort.y)
    digest = hashlib.sha256(table.to_csv(lineterminator="\n").encode()).hexdigest()
    assert digest == "b994266d99f19f82cc576916830745fc9daa13f54d1df67b9857b31cca2dfb3b"
    assert cohort.held_out is None


def test_test_subjects_are_new_and_leave_the_others_alone():
    plain, both = simulate(4), simulate(4, test_scale=2)
    tested = both.subjects[both.held_out]
    assert both.X[~tested].equals(plain.X) and tested.sum() == 1610
    assert both.X.index.is_unique and both.X["mri_Insula_L"].is_unique
    experiment = Experiment(both.for_task(TASK), {})
    assert [[len(rows) for rows in split] for split in experiment.splits] == [[579, 1158]]


def test_test_subjects_share_scanners_units_and_the_sites_with_gaps():
    world = World(noise={"scanner": 1 - 1e-12, "own": 1e-12}, gross_errors=0, gaps="site")
    cohort = simulate(2, world=world, test_scale=1)
    scanner, tested = cohort.X["mri_Insula_L"].round(3), cohort.subjects["test"]
    assert set(scanner[tested]) == set(scanner[~tested]) and scanner.nunique() == 12
    with_pet = cohort.availability["pet"].groupby(scanner).mean()
    assert with_pet.isin([0, 1]).sum() >= 10 and with_pet.mean() == pytest.approx(0.47, abs=0.05)


@settings(max_examples=10, deadline=None)
@given(st.floats(0, 1), st.sampled_from(["random", "site", "severity"]), st.integers(0, 99))
def test_the_share_missing_is_as_set(missing, gaps, seed):
    has = simulate(seed, world=World(missing=missing, gaps=gaps)).availability.mean()
    assert has.tolist() == pytest.approx([1, 1 - missing, 1 - missing], abs=0.004)


@pytest.mark.parametrize("gaps, contrast", [("random", 0), ("site", 0), ("severity", 0.64)])
def test_only_gaps_that_follow_severity_tell_the_diagnosis(gaps, contrast):
    cohort = simulate(scale=4, world=World(missing=0.5, gaps=gaps))
    # AD and NC lie 0.5 either side of the cut, with a spread of √(0.22² + 0.5²): 2Φ(0.915) - 1.
    has = cohort.availability["csf"].groupby(cohort.y).mean()
    assert has["NC"] - has["AD"] == pytest.approx(contrast, abs=0.08)


def test_effects_and_gross_errors_are_as_set():
    world = World(mri={"Cuneus": -1.0, "Insula": 0}, pet={}, csf=(0, 1, 0), gross_errors=0)
    cohort = simulate(scale=6, world=world)
    ad, nc = cohort.X[cohort.y == "AD"], cohort.X[cohort.y == "NC"]
    effect = (ad.mean() - nc.mean()) / nc.std()
    assert cohort.planted == ("mri_Cuneus_L", "mri_Cuneus_R", "csf_tau")
    assert effect[["mri_Cuneus_L", "mri_Cuneus_R"]].tolist() == pytest.approx([1, 1], abs=0.12)
    assert effect.drop(list(cohort.planted)).abs().max() < 0.25

    clean = simulate(world=World(gross_errors=0)).X.filter(like="mri_Cuneus")
    wrong = simulate(world=World(gross_errors=0.1, error_size=7)).X[clean.columns]
    errors = ((wrong - clean) / clean.std()).abs().stack()
    assert (errors > 0).mean() == pytest.approx(0.1, abs=0.02)
    assert errors[errors > 0].mean() == pytest.approx(7, abs=0.5)


@pytest.mark.parametrize(
    "name, value",
    [
        ("mri", {"Hipocampus": 1}),
        ("mri", {"Hippocampus": 4}),
        ("mri", ["Hippocampus"]),
        ("pet", {"Angular": np.nan}),
        ("csf", (1, 1)),
        ("shared_spread", -1),
        ("private_spread", "wide"),
        ("subtypes", ((0.5, 1, 1),)),
        ("subtypes", (1, 1, 1)),
        ("subtypes", ()),
        ("noise", {"lobe": 1}),
        ("noise", {"own": 0.5, "site": 0.5}),
        ("gross_errors", 5),
        ("error_size", np.inf),
        ("missing", 50),
        ("gaps", "diagnosis"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"world's {name} must be"):
        World(**{name: value})


def test_bad_sizes_and_tasks_are_refused():
    for sizes in ({"scale": 0}, {"scale": np.nan}, {"test_scale": -1}, {"test_scale": 1e6}):
        with pytest.raises(InputError, match="scale must be"):
            simulate(**sizes)
    with pytest.raises(InputError, match="labels of a simulated task"):
        ceiling(Task("other", ("Impaired",), ("NC",)))


def test_the_ceiling_is_the_ratio_of_two_normal_mixtures():
    world = OPPOSITE
    cohort, blocks = draw(1, 0.03, world, 0)
    clean, has = np.hstack([block.clean for block in blocks]), cohort.X.notna().to_numpy()
    which = np.repeat([0, 1, 2], [90, 90, 3])
    spread = world.shared_spread**2 + world.private_spread**2 * np.equal.outer(which, which)
    noise = np.zeros((183, 183))
    for m, block in enumerate(blocks):
        noise[np.ix_(which == m, which == m)] = block.covariance

    def log_density(row, stages):
        terms, seen = [], has[row]
        for k, (share, _, _) in enumerate(world.subtypes):
            effect = np.concatenate([block.effects[k] for block in blocks])
            covariance = (noise + spread * np.outer(effect, effect))[np.ix_(seen, seen)]
            for name in stages:
                normal = multivariate_normal(STAGES[name].severity * effect[seen], covariance)
                terms.append(np.log(share * STAGES[name].size) + normal.logpdf(clean[row, seen]))
        return logsumexp(terms) - np.log(sum(STAGES[name].size for name in stages))

    scores = ceiling(TASK, 1, 0.03, world)
    assert scores.index.equals(cohort.for_task(TASK).X.index)
    rows = cohort.X.index.get_indexer(scores.index)[:8]
    assert len(np.unique(has[rows], axis=0)) > 2
    direct = [log_density(r, ["AD"]) - log_density(r, ["sMCI", "pMCI", "other"]) for r in rows]
    assert scores.iloc[:8].tolist() == pytest.approx(direct, abs=1e-8)


@pytest.mark.parametrize("world", [World(), OPPOSITE], ids=["default", "opposite"])
def test_the_ceiling_is_a_calibrated_log_likelihood_ratio(world):
    scores = ceiling(TASK, 3, 15, world)
    y = simulate(3, 15, world).for_task(TASK).y == "AD"
    fit = LogisticRegression(**cost(1e6)).fit(scores.to_frame(), y)
    assert fit.coef_[0, 0] == pytest.approx(1, abs=0.07)
    assert fit.intercept_[0] == pytest.approx(np.log(186 / 393), abs=0.07)


def test_the_right_model_on_a_huge_sample_nears_the_ceiling_from_below():
    drawn = {"seed": 5, "scale": 25, "world": World(missing=0), "test_scale": 10}
    cohort = simulate(**drawn).for_task(TASK)
    tested, y = cohort.subjects["test"], cohort.y == "AD"
    fit = LinearDiscriminantAnalysis("lsqr").fit(cohort.X[~tested], y[~tested])
    reached = roc_auc_score(y[tested], fit.decision_function(cohort.X[tested]))
    assert 0 < roc_auc_score(y[tested], ceiling(TASK, **drawn)[tested]) - reached < 0.02


def test_the_ceiling_finds_nothing_in_noise_or_in_gaps():
    telling_gaps = World(**vars(NOTHING) | {"gaps": "severity"})
    assert ceiling(TASK, world=telling_gaps).abs().max() < 1e-12
