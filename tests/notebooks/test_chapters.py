"""What each chapter tells its reader, on made-up results that go each way."""

from dataclasses import replace

import numpy as np
import pytest

from mlslib.cohort import simulate

ONE_TASK = {"task": "AD vs MCI"}
INSIDE = [f"hLRR ({symbol} = {value})" for symbol in "λβγ" for value in (0.1, 1, 10)]


def recommended(method, _):
    return method in (
        "exact lam=0.1 gamma=1.0",
        "exact lam=0.1 gamma=10.0",
        "exact lam=0.1 beta=0.1",
    )


# Who must do well for some of a page's claims to hold.
CASES = [
    ("zhou_complete", ["CMLS"], "Z1 Z2 Z3", ONE_TASK),
    ("zhou_complete", ["CCA"], "Z4", ONE_TASK),
    ("zhou_complete", lambda method, _: method != "SAE", "Z5", ONE_TASK),
    ("zhou_single", ["CMLS (first)", "CMLS (second)", "MSC"], "Z6 Z17", ONE_TASK),
    (
        "zhou_single",
        lambda method, _: "(" not in method and method != "MSC",
        "Z7 Z10 Z11",
        ONE_TASK,
    ),
    ("zhou_incomplete", ["IMLS"], "Z8", ONE_TASK),
    ("zhou_incomplete", ["MSC", "DAIMC"], "Z9 Z18", ONE_TASK),
    ("zhou_ablations", ["CMLS (optimum)"], "Z12", ONE_TASK),
    ("zhou_parameters", recommended, "Z14", ONE_TASK),
    ("dong_results", ["hLRR"], "D1 D2 D3 D4 D5 D6 D8 D14", {}),
    ("dong_parameters", INSIDE, "D11", ONE_TASK),
    ("dong_ablation", ["hLRR"], "D16 D17", {"task": "AD vs NC", "edit": ("range(3)", "range(0)")}),
]


@pytest.mark.parametrize(("page", "wins", "claims", "parameters"), CASES, ids=[c[2] for c in CASES])
def test_claims_hold_when_they_should_and_not_otherwise(read, page, wins, claims, parameters):
    favoured = wins if callable(wins) else lambda method, _: method in wins
    right = read(page, favoured, **parameters).verdicts
    wrong = read(page, lambda *case: not favoured(*case), **parameters).verdicts
    for claim in claims.split():
        assert right[claim] == "holds"
        # A rival that is nearly perfect leaves no room for a named margin.
        assert (
            wrong[claim] in ("reversed", "cannot be tested here")[: 1 + (claim in "D1 D2 D3 D5 D6")]
        )


def test_only_real_subjects_say_which_task_is_hardest(read):
    def hardest(task):
        return lambda _, own: own != task

    real = replace(simulate(scale=0.3), simulated=False)
    assert read("dong_results", hardest("MCI vs NC"), cohort=real).verdicts["D7"] == "holds"
    assert (
        read("dong_results", lambda _, t: t == "MCI vs NC", cohort=real).verdicts["D7"]
        == "reversed"
    )
    assert read("dong_results", hardest("MCI vs NC")).verdicts["D7"] == "cannot be tested here"


def test_a_claim_of_equality_fails_on_a_large_difference(read):
    assert read("dong_parameters", ["hLRR (γ = 10)"], **ONE_TASK).verdicts["D12"] == "reversed"


@pytest.mark.parametrize(
    ("page", "ours", "rival"),
    [
        ("zhou_complete", "CMLS", "PCA"),
        ("zhou_incomplete", "IMLS", "KNN"),
        ("dong_results", "hLRR", "EM"),
    ],
)
def test_the_answer_and_the_pairwise_table_name_the_winner(read, page, ours, rival):
    ahead, behind = (read(page, [winner], **ONE_TASK) for winner in (ours, rival))
    assert f"{ours} is the one to use" in ahead.answer
    assert f"{ours} is not the best choice" in behind.answer
    assert f"behind 1 ({rival})" in behind.answer
    for seen, sign in ((ahead, "+"), (behind, "−")):
        (table,) = (table for label, table in seen.tables.items() if label.endswith("-AUC"))
        cell = table.loc[rival].item()
        assert cell[0] == sign and float(cell[1:].split()[0]) > 95 and cell.endswith("*")


@pytest.mark.parametrize(
    ("page", "winner", "words"),
    [
        ("zhou_single", "IMLS", "where it exists helps"),
        ("zhou_single", "IMLS (first)", "where it exists hurts"),
        ("zhou_ablations", "CMLS (optimum)", "brings, helps"),
        ("zhou_ablations", "FeatConcat (optimum)", "brings, hurts"),
        ("dong_time", "hLRR", "takes 9.00 s, against a median of 0.500 s"),
        ("dong_time", "hLRR", "hypergraph, with 75% of the time"),
        ("dong_parameters", "hLRR (γ = 10)", "γ moves AUC by up to 100.0 points: tune it"),
    ],
)
def test_the_answer_follows_the_results(read, page, winner, words):
    assert words in read(page, [winner], **ONE_TASK).answer


def test_the_rank_table_and_answer_put_the_winner_first(read):
    paper = replace(simulate(scale=0.3), name="mine")
    first = read("dong_ranks", ["hLRR"], task="AD vs NC", cohort=paper, profile="standard")
    table = first.tables["dong-table8-1"]
    assert (table.index[0], table["Mean rank"].iloc[0]) == ("hLRR", "1.00")
    assert table["hLRR's lead (points)"].iloc[1:].str.startswith("+").all()
    assert "place 1 of 12" in first.answer and first.verdicts["D13"] == "holds"
    last = read("dong_ranks", lambda m, _: m != "hLRR", task="AD vs NC", profile="standard")
    assert last.tables["dong-table8-1"].index[-1] == "hLRR"
    assert "place 12 of 12" in last.answer and last.verdicts["D13"] == "reversed"
    assert last.verdicts["D15"] == "reversed"


def test_selection_frequencies_count_the_largest_weights(read):
    seen = read("zhou_regions", ["CMLS"], draw=["zhou-fig10"], top=4, **ONE_TASK)
    (result,), frequencies = seen.names["results"], seen.names["frequencies"]
    weights = result.weights("CMLS").filter(like="mri_")
    counts = weights.apply(lambda row: row.nlargest(4).index.to_series(index=range(4)), axis=1)
    expected = 100 * counts.stack().value_counts() / len(weights)
    often = frequencies(result, "mri")
    np.testing.assert_allclose(often, expected[often.index])
    np.testing.assert_allclose(often, expected.iloc[:4])
    chart = seen.figures["zhou-fig10"][0].axes[0]
    np.testing.assert_allclose([bar.get_width() for bar in chart.patches], often)
    assert all(label.get_text().endswith("★") for label in chart.get_yticklabels())


def test_planted_regions_decide_the_claim_on_regions(read):
    default = {"cohort": ["simulated", "craig-schapiro"], **ONE_TASK}
    assert read("zhou_regions", ["CMLS"], **default).verdicts["Z16"] == "holds"
    assert read("zhou_regions", [], **default).verdicts["Z16"] == "reversed"
    assert read("zhou_regions", ["CMLS"], **ONE_TASK).verdicts["Z16"] == "cannot be tested here"


def test_an_added_method_is_drawn_but_changes_no_claim(read):
    options = {"added": ["sklearn.svm:SVC"], "draw": ["zhou-fig3"], **ONE_TASK}
    seen = read("zhou_complete", ["CMLS", "SVC"], **options)
    rows = [label.get_text() for label in seen.figures["zhou-fig3"][0].axes[0].get_yticklabels()]
    assert rows[-1] == "SVC"
    assert seen.verdicts == read("zhou_complete", ["CMLS"], **ONE_TASK).verdicts
    assert "is the one to use" in seen.answer


def test_parameters_reach_the_experiment(read):
    complete = simulate(scale=0.3).select(["mri", "pet"]).complete()
    options = {"cohort": complete, "methods": "zero, imls", "seed": 3, "missing": 0.25, **ONE_TASK}
    (experiment,) = read("zhou_incomplete", ["IMLS"], **options).names["experiments"]
    assert (list(experiment.estimators), experiment.seed) == (["Zero", "IMLS"], 3)
    assert experiment.cohort.imposed_gaps["pet"] == pytest.approx(0.25, abs=0.01)


def test_an_unknown_task_is_refused(read):
    with pytest.raises(ValueError, match="Unknown task 'AD v NC'"):
        read("zhou_complete", [], task="AD v NC")


@pytest.mark.parametrize(
    "page", ["zhou_complete", "zhou_single", "dong_results", "dong_ranks", "dong_time"]
)
def test_a_page_copes_without_the_papers_method(read, page):
    assert "holds" not in read(page, [], methods=["PCA"], **ONE_TASK).verdicts.values()
