"""The analyses of a study. Each has one file, which holds its design, measure and wording."""

from mlslib.audit.adjustment import ADJUSTMENT
from mlslib.audit.analysis import Analysis, Audit
from mlslib.audit.gains import GAINS
from mlslib.audit.gaps import GAPS
from mlslib.audit.incomplete import INCOMPLETE
from mlslib.audit.new_sites import NEW_SITES
from mlslib.audit.patterns import PATTERNS
from mlslib.audit.run import ANALYSES, audit_study
from mlslib.audit.sites import SITES
from mlslib.audit.stability import STABILITY
from mlslib.audit.trial import Trial
from mlslib.audit.visits import VISITS

__all__ = [
    "ADJUSTMENT",
    "ANALYSES",
    "GAINS",
    "GAPS",
    "INCOMPLETE",
    "NEW_SITES",
    "PATTERNS",
    "SITES",
    "STABILITY",
    "VISITS",
    "Analysis",
    "Audit",
    "Trial",
    "audit_study",
]
