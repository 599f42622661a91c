"""The testable statements of both papers, each a small function of the results."""

from mlslib.report.claims import dong, zhou
from mlslib.report.claims.claim import Claim

CLAIMS: tuple[Claim, ...] = (*zhou.CLAIMS, *dong.CLAIMS)
