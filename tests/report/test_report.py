"""The report's numbers on made-up cohorts whose answers are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import special, stats
from sklearn import metrics

from mlslib import InputError
from mlslib.audit import GAINS, Trial, audit_study
from mlslib.audit.cells import Row
from mlslib.audit.curves import reliability, threshold_curve
from mlslib.audit.subgroups import by_group, levels
from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.methods import METHODS
from mlslib.evaluation.shipped import shipped
from mlslib.models.decision import DecisionRule
from mlslib.plotting.audits import plot_net_benefit
from mlslib.readers.study.labels import known_tasks
from mlslib.report import Report
from mlslib.report.figures import figures


def made(n=240, effect=1.5, classes=("NC", "AD"), seed=0, tasks=None):
    """Only mri0 and csf0 carry the disease, and a quarter of the people lack CSF."""
    rng, stage = np.random.default_rng(seed), np.arange(n) % len(classes)
    modalities = {name: [f"{name}{k}" for k in range(4)] for name in ("mri", "csf")}
    X = pd.DataFrame(rng.normal(size=(n, 8)), columns=sum(modalities.values(), []))
    X["mri0"] -= effect * stage
    X["csf0"] += effect * stage
    X.loc[rng.random(n) < 0.25, modalities["csf"]] = np.nan
    subjects = pd.DataFrame({"sex": rng.choice(["f", "m"], n), "age": rng.normal(72, 7, n)})
    y, tasks = pd.Series(np.array(classes)[stage]), tuple(tasks or known_tasks(classes))
    return Cohort("made", X, y, modalities, tasks, subjects, ("sex", "age"))


def held_out(cohort, **options):
    recipe = shipped(cohort, method="zero", **options)
    return Report.of(Trial.held_out(recipe, range(len(cohort) // 2)))


def value(report, table, measure, row=None):
    (only,) = [c for c in report.audit.cells(table, measure) if row in (None, c.row)]
    return only


def confirmed(report):
    return {cell.row for cell in report.audit.cells("markers") if cell.p < 0.05}


@pytest.fixture(scope="module")
def planted():
    return held_out(made(480))


def test_the_result_is_that_of_the_model_that_fit_saves(planted):
    cohort = made(480)
    model, new = shipped(cohort.take(np.arange(240, 480)), method="zero").fit(), cohort.X[:240]
    y, called, risk = cohort.y[:240] == "AD", model.predict(new) == "AD", model.predict_proba(new)
    expected = {
        "AUC": metrics.roc_auc_score(y, risk[:, 0]),
        "Sensitivity": metrics.recall_score(y, called),
        "Specificity": metrics.recall_score(~y, ~called),
        "Positive predictive value": metrics.precision_score(y, called),
        "Negative predictive value": metrics.precision_score(~y, ~called),
        "Accuracy": metrics.accuracy_score(y, called),
        "Balanced accuracy": metrics.balanced_accuracy_score(y, called),
    }
    assert {m: value(planted, "result", m).estimate for m in expected} == pytest.approx(expected)
    brier = value(planted, "calibration", "Brier score").estimate
    assert brier == pytest.approx(metrics.brier_score_loss(y, risk[:, 0]))
    women = (cohort.subjects["sex"][:240] == "f").to_numpy()
    area = value(planted, "subgroups", "AUC", "sex: f").estimate
    assert area == pytest.approx(metrics.roc_auc_score(y[women], risk[women, 0]))
    points = {
        *zip(
            *np.round(metrics.roc_curve(y, risk[:, 0], drop_intermediate=False)[:2], 9), strict=True
        )
    }
    curve = [
        [c.estimate for c in planted.audit.cells("curves", m) if c.row == "Zero"]
        for m in ("Specificity", "Sensitivity")
    ]
    drawn = {(round(1 - spe, 9), round(sen, 9)) for spe, sen in zip(*curve, strict=True)}
    assert len(drawn) > 8 and drawn <= points


def test_a_planted_effect_is_found_everywhere(planted):
    assert confirmed(planted) == {"mri0", "csf0"}
    assert value(planted, "markers", "Adjusted AUC alone", "mri0").high < 0.3
    assert value(planted, "reference", "Gain in AUC").low > 0.2
    assert all(cell.low > 0 for cell in planted.audit.cells("gains", "Gain in adjusted AUC"))
    assert not any("chance" in warning or "beat" in warning for warning in planted.audit.warnings)


def test_noise_gives_nothing():
    report = Report.of(Trial.cross_validated(shipped(made(effect=0), method="zero"), n_jobs=1))
    assert "not shown to do better than chance" in report.audit.warnings[0]
    assert "not shown to beat sex and age" in " ".join(report.audit.warnings)
    assert not confirmed(report) and "not shown to help" in report.next_test.finding


def test_a_marker_that_only_tells_age_does_not_beat_it():
    cohort = made(480, effect=0)
    cohort.subjects["age"] += 12 * (cohort.y == "AD")
    cohort.X["mri0"] = cohort.subjects["age"] + cohort.X["mri0"] * 4
    report = held_out(replace(cohort, covariates=("age",)), adjust=False)
    assert value(report, "result", "AUC").low > 0.7 and not confirmed(report)
    assert "falls to" in " ".join(report.audit.warnings)
    assert value(report, "reference", "Gain in AUC").estimate < 0


def test_a_group_in_which_the_model_fails_is_a_threat():
    cohort = made(600)
    men = (cohort.subjects["sex"] == "m") & (cohort.X.index < 300)
    cohort.X.loc[men] = made(600, effect=0).X.loc[men]
    assert any("differs" in text and "sex: m" in text for text in held_out(cohort).audit.warnings)


def test_a_rarer_disease_shows_as_miscalibration():
    model, new = shipped(made(effect=0.7), method="zero").fit(), made(600, 0.7, seed=1)
    report = Report.of(Trial.validated(model, new.take((new.y == "NC") | (new.X.index < 100))))
    assert any("risks are too high" in warning for warning in report.audit.warnings)
    assert value(report, "calibration", "Calibration intercept").high < -1


def test_two_thresholds_leave_people_uncertain_and_meet_both_aims():
    report = held_out(made(1000, 0.8), rule=DecisionRule(0.95, 0.95))
    assert value(report, "result", "Uncertain").low > 0.3
    for aim in ("Sensitivity", "Specificity"):
        assert value(report, "result", aim).estimate == pytest.approx(0.95, abs=0.04)


def test_stages_are_cut_in_order_and_other_classes_set_against_the_rest():
    staged = held_out(made(360, classes=("NC", "MCI", "AD")))
    assert [t.name for t in staged.trial.cohort.tasks] == ["MCI + AD vs NC", "AD vs NC + MCI"]
    calls, codes = staged.trial.scored, {"NC": 0, "MCI": 1, "AD": 2}
    expected = metrics.cohen_kappa_score(
        calls["truth"].map(codes), calls["decision"].map(codes), weights="quadratic"
    )
    assert value(staged, "agreement", "Weighted kappa").estimate == pytest.approx(expected)
    tasks = [Task("a vs rest", ("a",), ("b", "c"))]
    kinds = held_out(made(360, classes=tuple("abc"), tasks=tasks))
    assert [c.task for c in kinds.audit.cells("result", "AUC")] == [f"{k} vs rest" for k in "abc"]
    assert value(kinds, "agreement", "Kappa").low > 0.3


@pytest.mark.parametrize("method", ["Fusion", "Zero"])
def test_the_refitting_analyses_judge_one_model_of_every_diagnosis(method):
    cohort = made(180, classes=("NC", "MCI", "AD"))
    cohort.X["mri0"] = cohort.X["mri1"][::-1].to_numpy()
    sides = Task("ill", ("MCI", "AD"), ("NC",)), Task("demented", ("AD",), ("NC", "MCI"))
    options = {"method": METHODS[method], "together": True, "n_jobs": 1, "progress": False}
    found = audit_study(replace(cohort, tasks=sides), analyses=[GAINS], **options)
    gains = {(c.task, c.row[:3]): c.estimate for c in found.cells("gains", "Gain in adjusted AUC")}
    assert min(gains["ill", "csf"], gains["demented", "csf"]) > 0.2 and gains["ill", "mri"] < 0.1


def test_the_flow_hides_small_counts_and_the_total_that_would_give_them_away():
    reasons = {f"x{k}": "no diagnosis" for k in range(12)} | {"y": "born on 29 February"}
    flow = {
        c.row: c.text() for c in held_out(replace(made(), excluded=reasons)).audit.cells("flow")
    }
    assert flow == {
        "In the files": "withheld",
        "Left out: no diagnosis": "12",
        "Left out: other reasons": "<5",
        "Used only to train": "120",
        "Tested": "120",
    }


def test_a_person_who_is_not_scored_is_in_no_table():
    cohort = made()
    cohort.X.iloc[0] = 1e4
    report = held_out(cohort)
    assert value(report, "flow", "People", "Left out: model gives no prediction").text() == "<5"
    assert report.audit.frame["source"].str.contains("n = 119").all()
    assert value(report, "participants", "NC", "People").estimate == 59


def test_the_new_cohorts_tasks_say_what_is_severe_however_it_spells_them():
    cohort = made(120, classes=("NC", "MCI", "AD"))
    respelt = made(120, classes=("CN", "MCI", "AD"), seed=1)
    assert Trial.validated(shipped(cohort, method="zero").fit(), respelt).is_ordered
    model = shipped(cohort, Task("any", ("AD",), ("MCI", "NC")), "zero").fit()
    asked = replace(respelt, tasks=(Task("dementia", ("AD",), ("CN", "MCI")),))
    released = replace(model, decision=None)
    assert Trial.validated(released, asked).cohort.tasks == (
        Task("dementia", ("AD",), ("MCI + NC",)),
    )


def test_with_repeated_visits_the_predictive_value_follows_from_the_other_measures():
    cohort = made(400, effect=0.6)
    person = np.arange(400) // 6 * 2 + np.arange(400) % 2
    report = held_out(replace(cohort, subjects=cohort.subjects.assign(id=person), group="id"))
    names = "Sensitivity", "Specificity", "Positive predictive value"
    found, cleared, right = (value(report, "result", name).estimate for name in names)
    assert right == pytest.approx(found / (found + 1 - cleared))


def test_confirmed_regions_are_drawn_on_their_side_of_the_brain(planted):
    cohort = replace(planted.trial.cohort, atlas="aal", regions={"mri0": "Hippocampus_L"})
    drawn = dict(figures(replace(planted.trial, cohort=cohort), planted.audit, None))
    left, above = (discs.get_offsets()[0] for discs in drawn["brain"].axes[0].collections)
    assert left[0] == pytest.approx(21, abs=3) and above[0] == pytest.approx(200 - 25, abs=3)


def predictions(seed, n):
    rng = np.random.default_rng(seed)
    risk = special.expit(rng.normal(0, rng.uniform(0.1, 5), n))
    y, called = np.r_[0, 1, rng.random(n - 2) < risk[2:]].astype(int), risk > 0.5
    columns = {"y": y, "probability": risk, "score": risk, "positive": called, "negative": ~called}
    return pd.DataFrame(columns).assign(row=np.arange(n), person=np.arange(n), weight=1.0)


@given(st.integers(0, 1000), st.integers(20, 200))
@settings(max_examples=15, deadline=None)
def test_no_curve_has_a_step_of_fewer_than_ten_people(seed, n):
    found, row = predictions(seed, n), Row("", "", "")
    risks = [c.estimate for c in threshold_curve(row, found) if c.measure == "Threshold"]
    steps = np.bincount(np.digitize(found["probability"], risks))[1:]
    assert steps.min() >= 10
    bins = [c for c in reliability(row, found) if c.measure == "Observed"]
    assert bins and min(c.high - c.low for c in bins) > 0
    widest = np.diff(stats.binomtest(5, 10).proportion_ci(method="wilson")).item()
    assert max(c.high - c.low for c in bins) <= widest + 1e-9


@given(st.integers(0, 1000))
@settings(max_examples=15, deadline=None)
def test_no_small_group_can_be_had_by_subtraction(seed):
    found = predictions(seed, 120)
    names = pd.Series(
        np.random.default_rng(seed).choice(list("abcd"), 120, p=[0.5, 0.33, 0.15, 0.02])
    )
    cells = pd.DataFrame(by_group(Row("", "", ""), found, names))
    sizes = cells.query("measure == 'People'")["estimate"]
    assert sizes.min() >= 10 and sizes.sum() == 120
    shown = cells.query("measure == 'Sensitivity' and status == ''")["row"]
    group = names.where(names.isin(cells["row"]), "other groups")
    unseen = found["y"][~group.isin(shown)].sum()
    assert unseen >= 10 or unseen in (0, found["y"].sum())


def test_no_other_task_or_auc_gives_away_a_small_class_within_a_group():
    cohort = made(480, classes=("NC", "MCI", "AD"))
    sex = np.where(np.arange(480) % 240 < 120, "f", "m")
    sex[(cohort.y == "MCI") & (sex == "f") & (cohort.X.index > 9) & (cohort.X.index < 240)] = "m"
    report = held_out(replace(cohort, subjects=cohort.subjects.assign(sex=sex)))
    own = [cell for cell in report.audit.cells("subgroups") if cell.row.startswith("sex")]
    assert {cell.measure for cell in own if not cell.status} == {"People", "Predicted − observed"}
    assert not any("differ by sex" in text for text in report.audit.conclusions)
    table = report.audit.table(next(e for e in report.audit.exhibits if e.table == "participants"))
    women = table.loc["sex: f"]
    assert women["MCI"] == "<5" and "withheld" in (women["NC"], women["AD"])
    assert women.filter(like="Trained").tolist() == ["40"] * 3
    assert table.filter(like="modalities: ", axis=0)["AD"].astype(int).sum() == 80


def test_a_tiny_class_is_left_out_since_the_others_would_give_its_size_away():
    model = shipped(made(classes=("NC", "MCI", "AD")), method="zero").fit(next_test=False)
    new = made(90, classes=("NC", "MCI", "AD"), seed=1)
    new = new.take((new.y != "MCI") | (new.X.index < 9))
    trial = Trial.validated(model, new)
    assert trial.classes == ["NC", "AD"] and "Under 5 people have 'MCI'" in trial.remarks[0]
    assert [c.text() for c in Report.of(trial).audit.cells("flow")] == ["withheld", "<5", "60"]
    with pytest.raises(InputError, match="two classes. Under 5"):
        Trial.validated(model, new.take(new.y != "AD"))


def test_a_fixed_models_markers_are_corrected_only_for_those_listed():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(240, 100))).add_prefix("p")
    cohort = made()
    blocks = {**cohort.modalities, "proteins": list(noise)}
    report = held_out(replace(cohort, X=cohort.X.join(noise), modalities=blocks))
    assert confirmed(report) == {"mri0", "csf0"}
    assert any("for 15 tests" in exhibit.caption for exhibit in report.audit.exhibits)


def test_one_false_alarm_does_not_sink_the_decision_curve_between_its_points():
    risk, y = np.repeat([0.001, 0.9, 0.9999], [60, 20, 20]), np.arange(100) > 60
    found = pd.DataFrame({"y": y.astype(int), "probability": risk, "weight": 1.0})
    cells = pd.DataFrame(threshold_curve(Row("", "", "model"), found))
    cells.loc[cells["estimate"] == 0.91, "estimate"] = 0.998
    curve = plot_net_benefit(cells, Figure().subplots()).lines[0]
    assert curve.get_xdata().max() > 99 and curve.get_ydata().min() == pytest.approx(20)


def test_amounts_are_cut_at_round_numbers():
    ages = pd.Series([*np.linspace(60.123, 90.456, 90), np.nan])
    assert list(dict.fromkeys(levels(ages))) == [
        "under 70",
        "70 to under 80",
        "80 or more",
        "not recorded",
    ]


def test_with_repeated_visits_the_next_test_figures_still_say_whom_they_show():
    cohort = made(480)
    person = np.arange(len(cohort)) // 4 * 2 + np.arange(len(cohort)) % 2
    report = held_out(replace(cohort, subjects=cohort.subjects.assign(id=person), group="id"))
    labels = {k: f.get_label() for k, f in figures(report.trial, report.audit, report.next_test)}
    assert "240 rows of 120 people" in labels["roc"]
    assert "people with every modality" in labels["next-test"] and "240" not in labels["next-test"]
