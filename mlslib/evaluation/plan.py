"""Every experiment in the book, so that a build can fit them all in one pool."""

from mlslib.audit import experiments as study
from mlslib.evaluation import benchmark
from mlslib.evaluation import dong_experiments as dong
from mlslib.evaluation import hlrr_experiments as hlrr
from mlslib.evaluation import zhou_experiments as zhou
from mlslib.evaluation.experiment import Design

PAPERS: tuple[Design, ...] = (
    zhou.complete,
    zhou.single,
    zhou.incomplete,
    zhou.first_modality,
    zhou.latent_ablation,
    zhou.complete_ensemble,
    zhou.incomplete_ensemble,
    zhou.parameters,
    dong.comparison,
    dong.timing,
    *hlrr.DESIGNS,
)
DESIGNS: tuple[Design, ...] = (*PAPERS, benchmark.missing_shares, *study.DESIGNS)


def design_name(design: Design) -> str:
    """A design's name in summaries, such as ``zhou.complete``."""
    return f"{design.__module__.split('.')[-1].split('_')[0]}.{design.__name__}"
