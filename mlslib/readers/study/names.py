"""What a column's name says about it. Drafting and reading both go by these tests."""

import re
from collections.abc import Callable

from mlslib.readers.tables.cells import canonical


def named(*patterns: str) -> Callable[[str], bool]:
    """Whether a whole name fits a pattern, in which ``_`` is also a space, a point or a hyphen."""
    compiled = re.compile("|".join(patterns).replace("_", "[ _.-]"))
    return lambda column: bool(compiled.fullmatch(canonical(column)))


_PERSON = (
    r"(subject|subj|sub|participant|patient|pat|person|individual|donor)"
    r"_?(id|identifier|no\.?|nr\.?|number|code|key|name|#)"
    r"|subjects?|subj|participant|patient|proband"
    r"|pidn?|projid|guid|rid|ptid|eid|mrn|naccid|patno|usubjid|src_subject_id"
)
_RECORD = r"((record|case|sample|study)_?)?(id|identifier)|case_?(no\.?|nr\.?|number|code)"
_LABEL = r"(diagnosis|dx|label|class|group|outcome|target)(_?(bl|sc|code|group|num|change))?"

is_person = named(_PERSON)
is_id = named(_PERSON, _RECORD)
is_label = named(_LABEL)
is_row_number = named(r"|unnamed: \d+|index|row(names)?|x|\.\.\.1")
is_redcap = named(r"redcap_.*")
# IDs, row numbers and dates, which are also stored as numbers; and diagnoses made at any time.
is_bookkeeping = named(
    _PERSON,
    _RECORD,
    _LABEL,
    r"|unnamed: \d+|index|row(names)?|no\.?|nr\.?|#|recno|(subject|participant|patient)_?num",
    r"(.*_|image|scan|series|session|visit|site|family|mri|pet|loni)u?id",
    r"(.*_|exam|scan|run|visit|birth|acq|acquisition|study|sample|draw)?date(_.*)?",
    r"dob|(user|vis)date2?|visit|viscode2?|has_qc_error|redcap_.+|.*diagnosis.*|dx_.+",
)
is_visit = named(
    r"((mri?|pet|redcap|study|clinical)_?)?(visit|session|ses|viscode2?|time_?point|wave|event)"
    r"(_?(id|code|no|nr|num|number|name|label))?|[a-z]*vnum"
)
is_time = named(
    r"(?!.*(birth|death|entry|enrol|inclu|consent|onset|geno|run|user|export|analy|process|updat))"
    r"(.*_|exam|scan|vis|visit|acq|draw|sample)?date(_.*)?",
    r"(visit_)?(day|week|month)s?|(day|week|month|year)s?_(bl|(to_visit|from|since).*)",
)
is_demographic = named(r"_?(pt)?(age|sex|gender|m/f|educ\w*)((_|\().*)?")
is_site = named(r"(\w+ )?(site|cent(re|er)|clinic|scanner|hospital)(_?(id|name))?")
# The two columns of a long table.
is_measure = named(
    r"(assay|analyte|biomarker|marker|variable|feature|measure|param|parameter|test|protein|gene"
    r"|region|roi|structure|metric)(_?(name|id))?|name"
)
is_value = named(r"npx|.*value|.*result|aval|mean|conc.*|intensity|abundance|level|score|volume")
