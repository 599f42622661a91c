"""The claims of Dong 2021, sections 4.3 to 4.6.

A claim about one ADNI task is tested on that task. On a cohort that has none of the three, it is
tested on the cohort's own tasks.
"""

from itertools import permutations

from mlslib.cohort.cohort import ADNI_TASKS
from mlslib.evaluation import dong_experiments as dong
from mlslib.evaluation import hlrr_experiments as hlrr
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import corrected_mean, unpaired_difference
from mlslib.report.claims.claim import BOTH, Claim, Findings, Source, beats
from mlslib.report.verdict import DEFAULT_GAIN, Finding

IMPUTERS = ("Zero", "KNN", "EM", "SVD")
IMSF = ("iMSF-1", "iMSF-2")


def beats_imputation(get: Source) -> Findings:
    return beats(_task(get, "AD vs NC"), "hLRR", IMPUTERS, ["ACC"], 0.03)


def beats_imsf(get: Source) -> Findings:
    return beats(_task(get, "AD vs NC"), "hLRR", [*IMSF, "ScoreComp"], ["AUC"], 0.07)


def beats_the_rest(get: Source) -> Findings:
    for others, gain in ((["DMKL", "SAE"], 0.03), (["Attf"], 0.07), (["LR", "CH-CNMF"], 0.08)):
        yield from beats(_task(get, "AD vs NC"), "hLRR", others, ["ACC"], gain)


def fewer_false_positives(get: Source) -> Findings:
    return beats(_task(get, "AD vs NC"), "hLRR", metrics=["SPE", "PPV"])


def wins_ad_against_mci(get: Source) -> Findings:
    return beats(_task(get, "AD vs MCI"), "hLRR", metrics=["ACC"], gain=0.09)


def wins_mci_against_nc(get: Source) -> Findings:
    return beats(_task(get, "MCI vs NC"), "hLRR", metrics=BOTH, gain=0.10)


def mci_against_nc_is_hardest(get: Source) -> Findings:
    """On the mean accuracy of all methods. The tasks have different subjects, so it is unpaired."""
    by_task = {results.task.name: results for results in get(dong.comparison)}
    for easier in ("AD vs NC", "AD vs MCI"):
        if {easier, "MCI vs NC"} <= set(by_task):
            pair = by_task[easier], by_task["MCI vs NC"]
            a, b = (results.table("ACC").mean(axis=1, skipna=False) for results in pair)
            effect = unpaired_difference(a, b, pair[0].test_to_train)
            yield Finding(f"{easier} − MCI vs NC, ACC", effect)


def best_roc_curves(get: Source) -> Findings:
    return beats(get(dong.comparison), "hLRR", metrics=["AUC"])


def is_slower(get: Source) -> Findings:
    """Fitting and prediction; tuning time depends on the size of our grids."""
    for results in get(dong.timing):
        ours = results.seconds("hLRR").eval("fit + predict")
        for other in (*IMPUTERS, *IMSF):
            theirs = results.seconds(other).eval("fit + predict")
            lead = corrected_mean((ours - theirs) / (ours + theirs), 0.0)
            yield Finding(f"hLRR − {other}, share of their total time", lead)


def hypergraphs_take_the_time(get: Source) -> Findings:
    for results in get(dong.timing):
        if "hypergraph" in (stages := results.stage_seconds("hLRR")):
            shares = stages.div(stages.sum(axis=1), axis=0)
            for other in shares.columns.drop("hypergraph"):
                lead = corrected_mean(shares["hypergraph"] - shares[other], 0.0)
                yield Finding(f"hypergraph − {other}, share of hLRR's fit", lead)


def recommended_range_is_best(get: Source) -> Findings:
    for results in get(hlrr.parameters):
        for name, symbol in hlrr.SYMBOLS.items():
            values = hlrr.sweep_values(name, results.experiment.profile)
            inside = [hlrr.sweep_name(name, v) for v in values if 0.1 <= v <= 10]
            outside = [hlrr.sweep_name(name, v) for v in values if not 0.1 <= v <= 10]
            label = f"{symbol} inside − outside the range, ACC, {results.task.name}"
            yield Finding(label, results.contrast(inside, outside, "ACC"))


def is_insensitive(get: Source) -> Findings:
    """A test of equivalence: no recommended value is more than 2 points behind another."""
    for results in get(hlrr.parameters):
        for name, symbol in hlrr.SYMBOLS.items():
            for a, b in permutations(hlrr.RECOMMENDED, 2):
                accuracy = results.table("ACC")
                gap = accuracy[hlrr.sweep_name(name, a)] - accuracy[hlrr.sweep_name(name, b)]
                label = f"{symbol} = {a:g} − {symbol} = {b:g} + 2 points, ACC, {results.task.name}"
                yield Finding(label, corrected_mean(gap + DEFAULT_GAIN, results.test_to_train), 0.0)


def ranks_far_ahead(get: Source) -> Findings:
    others = ("Zero", "SVD", *IMSF, "CH-CNMF", "LR")
    return beats(_task(get, "AD vs NC"), "hLRR", others, ["ACC"])


def _task(get: Source, name: str) -> list[Results]:
    found = get(dong.comparison)
    if {results.task.name for results in found}.isdisjoint(task.name for task in ADNI_TASKS):
        return found
    return [results for results in found if results.task.name == name]


# fmt: off
CLAIMS = (
    Claim("D1", "4.3", "dong_results",
          "AD vs NC: hLRR is 3 points more accurate than imputation.", beats_imputation),
    Claim("D2", "4.3", "dong_results",
          "AD vs NC: hLRR's AUC is 7 points above iMSF's.", beats_imsf),
    Claim("D3", "4.3", "dong_results",
          "AD vs NC: hLRR is 3 to 8 points more accurate than the rest.", beats_the_rest),
    Claim("D4", "4.3", "dong_results",
          "AD vs NC: hLRR has the best specificity and PPV.", fewer_false_positives),
    Claim("D5", "4.3", "dong_results",
          "AD vs MCI: hLRR is 9 points more accurate than the others.", wins_ad_against_mci),
    Claim("D6", "4.3", "dong_results",
          "MCI vs NC: hLRR leads by 10 points in accuracy and AUC.", wins_mci_against_nc),
    Claim("D7", "4.3", "dong_results",
          "MCI vs NC is the hardest of the three tasks.", mci_against_nc_is_hardest),
    Claim("D8", "4.3", "dong_results",
          "hLRR has the best ROC curve in every task.", best_roc_curves),
    Claim("D9", "4.4", "dong_time",
          "hLRR takes longer than imputation and iMSF.", is_slower),
    Claim("D10", "4.4", "dong_time",
          "That time goes on building the hypergraphs.", hypergraphs_take_the_time),
    Claim("D11", "4.5", "dong_parameters",
          "λ, β and γ do best between 0.1 and 10.", recommended_range_is_best),
    Claim("D12", "4.5", "dong_parameters",
          "Within that range, accuracy hardly depends on them.", is_insensitive),
    Claim("D13", "4.6", "dong_ranks",
          "hLRR is well ahead of Zero, SVD, iMSF, CH-CNMF and LR.", ranks_far_ahead),
)
# fmt: on
