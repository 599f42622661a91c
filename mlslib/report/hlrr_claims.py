"""The claims of Dong 2021, section 4.5, on hLRR's parameters."""

from mlslib.evaluation import hlrr_experiments as hlrr
from mlslib.evaluation.statistics import corrected_mean
from mlslib.report.claims.claim import Claim, Findings, Source
from mlslib.report.verdict import DEFAULT_GAIN, Finding


def best_in_range(get: Source) -> Findings:
    """For each parameter, the values inside [0.1, 10] are better on average than those outside."""
    low, high = hlrr.RECOMMENDED[0], hlrr.RECOMMENDED[-1]
    for results in get(hlrr.parameters):
        for name, symbol in hlrr.SYMBOLS.items():
            values = hlrr.sweep_values(name, results.experiment.profile)
            inside = [hlrr.sweep_name(name, v) for v in values if low <= v <= high]
            outside = [hlrr.sweep_name(name, v) for v in values if not low <= v <= high]
            label = f"{symbol} inside − outside the range, ACC, {results.task.name}"
            yield Finding(label, results.contrast(inside, outside, "ACC"))


def insensitive_in_range(get: Source) -> Findings:
    """No value in [0.1, 10] is more than two points less accurate than the default."""
    for results in get(hlrr.parameters):
        table = results.table("ACC")
        for name, default in hlrr.CENTRE.items():
            for value in sorted(set(hlrr.RECOMMENDED) - {default}):
                gap = table[hlrr.sweep_name(name, value)] - table[hlrr.sweep_name(name, default)]
                effect = corrected_mean(gap + DEFAULT_GAIN, results.test_to_train)
                point = f"{hlrr.SYMBOLS[name]} = {value:g}"
                yield Finding(
                    f"{point} − default + 2 points, ACC, {results.task.name}", effect, 0.0
                )


# fmt: off
CLAIMS = (
    Claim("D11", "4.5", "dong_parameters",
          "hLRR does best with λ, β and γ between 0.1 and 10.", best_in_range),
    Claim("D12", "4.5", "dong_parameters",
          "Within that range, the choice hardly matters.", insensitive_in_range),
)
# fmt: on
