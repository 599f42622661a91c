"""The comparison methods of both papers, as scikit-learn estimators."""

from mlslib.baselines.attf import Attf
from mlslib.baselines.cca import CCA
from mlslib.baselines.chcnmf import CHCNMF
from mlslib.baselines.concat import FeatConcatEnsemble
from mlslib.baselines.daimc import DAIMC
from mlslib.baselines.dmf import DMF
from mlslib.baselines.dmkl import DMKL
from mlslib.baselines.em import EM
from mlslib.baselines.imsf import IMSF
from mlslib.baselines.imvwl import IMVWL
from mlslib.baselines.knn import KNN
from mlslib.baselines.lasso import Lasso
from mlslib.baselines.lr import LR
from mlslib.baselines.mdcr import MDCR
from mlslib.baselines.mlan import MLAN
from mlslib.baselines.msc import MSC
from mlslib.baselines.pca import PCA
from mlslib.baselines.sae import SAE
from mlslib.baselines.scorecomp import ScoreComp
from mlslib.baselines.svd import SVD
from mlslib.baselines.zero import Zero

__all__ = [
    "Attf",
    "CCA",
    "CHCNMF",
    "DAIMC",
    "DMF",
    "DMKL",
    "EM",
    "FeatConcatEnsemble",
    "IMSF",
    "IMVWL",
    "KNN",
    "LR",
    "Lasso",
    "MDCR",
    "MLAN",
    "MSC",
    "PCA",
    "SAE",
    "SVD",
    "ScoreComp",
    "Zero",
]
