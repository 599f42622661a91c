"""The claims of Zhou 2020, sections 4.2 to 4.6.

Ablations and parameters are judged on the published ALM, since the claims are about that
algorithm. Comparisons use the optimum.
"""

from collections.abc import Callable

from mlslib.evaluation import zhou_experiments as zhou
from mlslib.evaluation.selection import planted_share
from mlslib.evaluation.statistics import corrected_mean
from mlslib.evaluation.zhou_experiments import on
from mlslib.report.claims.claim import BOTH, Claim, Findings, Source, above_rest, beats
from mlslib.report.verdict import Finding


def cmls_beats_all(get: Source) -> Findings:
    return beats(get(zhou.complete), "CMLS")


def cmls_beats_lasso(get: Source) -> Findings:
    return beats(get(zhou.complete), "CMLS", ["Lasso"])


def cmls_beats_multiview(get: Source) -> Findings:
    return beats(get(zhou.complete), "CMLS", ["MLAN", "DMF", "MDCR"])


def cca_ranks_well(get: Source) -> Findings:
    return above_rest(get(zhou.complete), "CCA", "CMLS", ["AUC"])


def sae_is_weak(get: Source) -> Findings:
    return above_rest(get(zhou.complete), "SAE", "CMLS", BOTH, below=True)


def cmls_wins_on_one_modality(get: Source) -> Findings:
    for results in get(zhou.single):
        for modality in results.cohort.pair:
            ours = on("CMLS", modality)
            others = [name for name in zhou.variants(results.folds, modality) if name != ours]
            yield from beats([results], ours, others)


def two_modalities_beat_one(get: Source) -> Findings:
    for alone, together in zip(get(zhou.single), get(zhou.complete), strict=False):
        for method in together.folds:
            singles = [on(method, modality) for modality in alone.cohort.pair]
            if singles[0] in alone.folds:
                yield from beats([together.joined(alone)], method, singles)


def imls_beats_all(get: Source) -> Findings:
    return beats(get(zhou.incomplete), "IMLS")


def msc_and_daimc_rank_well(get: Source) -> Findings:
    yield from above_rest(get(zhou.incomplete), "MSC", "IMLS", ["AUC"])
    yield from above_rest(get(zhou.incomplete), "DAIMC", "IMLS", BOTH)


def imls_beats_first_modality(get: Source) -> Findings:
    for results in get(zhou.first_modality):
        first = results.cohort.pair[0]
        others = [name for name in zhou.variants(results.folds, first) if name != on("IMLS", first)]
        # The paper claims no lead in AUC for AD against MCI.
        metrics = ["ACC"] if results.task.name == "AD vs MCI" else BOTH
        yield from beats([results], "IMLS", [*others, "MSC"], metrics)


def partial_modality_helps(get: Source) -> Findings:
    for results in get(zhou.first_modality):
        first = results.cohort.pair[0]
        yield from beats([results], "IMLS", [on("IMLS", first)])
        yield from beats([results], "Zero", [on("ORI", first)])


def latent_space_helps(get: Source) -> Findings:
    return beats(get(zhou.latent_ablation), on("CMLS", "ALM"), [on("FeatConcat", "ALM")])


def ensemble_helps(get: Source) -> Findings:
    for design, name in ((zhou.complete_ensemble, "CMLS"), (zhou.incomplete_ensemble, "IMLS")):
        yield from beats(get(design), on(name, "ALM"), [on(f"{name}_s", "ALM")])


def recommended_weights_are_better(get: Source) -> Findings:
    # The range of λ that the paper gives for all three tasks.
    return _inside(get, zhou.PLANES[1], lambda lam, gamma: 0.01 <= lam <= 0.1 and gamma >= 1)


def recommended_sizes_are_better(get: Source) -> Findings:
    return _inside(get, zhou.PLANES[3], lambda C, h: 30 <= C <= 60 and 40 <= h <= 50)


def selects_disease_regions(get: Source) -> Findings:
    for results in get(zhou.complete):
        for modality in results.cohort.pair:
            columns = results.cohort.modalities[modality]
            chance = len(set(results.cohort.planted).intersection(columns)) / len(columns)
            if 0 < chance < 1:
                excess = planted_share(results, "CMLS", columns) - chance
                label = f"planted share of the top ten − chance, {modality}, {results.task.name}"
                yield Finding(label, corrected_mean(excess, results.test_to_train))


def _inside(get: Source, plane: tuple[str, str], recommended: Callable[..., bool]) -> Findings:
    for results in get(zhou.parameters):
        points = zhou.sweep_points(results.experiment.profile)
        cells = [point for point in points if (point.solver, point.plane) == ("alm", plane)]
        inside = [point.name for point in cells if recommended(*point.values)]
        outside = [point.name for point in cells if not recommended(*point.values)]
        label = f"inside − outside the range, ACC, {results.task.name}"
        yield Finding(label, results.contrast(inside, outside, "ACC"))


# fmt: off
CLAIMS = (
    Claim("Z1", "4.2", "zhou_complete",
          "On complete data, CMLS beats every other method.", cmls_beats_all),
    Claim("Z2", "4.2", "zhou_complete",
          "CMLS beats Lasso.", cmls_beats_lasso),
    Claim("Z3", "4.2", "zhou_complete",
          "CMLS beats the multi-view methods MLAN, DMF and MDCR.", cmls_beats_multiview),
    Claim("Z4", "4.2", "zhou_complete",
          "CCA has a better AUC than the other comparison methods.", cca_ranks_well),
    Claim("Z5", "4.2", "zhou_complete",
          "SAE does worse than the other comparison methods.", sae_is_weak),
    Claim("Z6", "4.2", "zhou_single",
          "On one modality, CMLS still beats the others.", cmls_wins_on_one_modality),
    Claim("Z7", "4.2", "zhou_single",
          "Every method does better with two modalities than one.", two_modalities_beat_one),
    Claim("Z8", "4.3", "zhou_incomplete",
          "On incomplete data, IMLS beats every other method.", imls_beats_all),
    Claim("Z9", "4.3", "zhou_incomplete",
          "MSC and DAIMC do better than the other comparison methods.", msc_and_daimc_rank_well),
    Claim("Z10", "4.3", "zhou_single",
          "IMLS beats MSC and the methods that use MRI alone.", imls_beats_first_modality),
    Claim("Z11", "4.3", "zhou_single",
          "Adding PET for those who have it beats MRI alone.", partial_modality_helps),
    Claim("Z12", "4.4", "zhou_ablations",
          "The latent space beats concatenation.", latent_space_helps),
    Claim("Z13", "4.4", "zhou_ablations",
          "An ensemble beats a single classifier.", ensemble_helps),
    Claim("Z14", "4.5", "zhou_parameters",
          "Accuracy is better with λ from 0.01 to 0.1 and γ ≥ 1.", recommended_weights_are_better),
    Claim("Z15", "4.5", "zhou_parameters",
          "C from 30 to 60 with h from 40 to 50 is more accurate.", recommended_sizes_are_better),
    Claim("Z16", "4.6", "zhou_regions",
          "The top selected regions are those that the disease alters.", selects_disease_regions),
)
# fmt: on
