"""What can be chosen when reading an ADNI folder."""

from typing import Annotated

import msgspec

Months = Annotated[int, msgspec.Meta(ge=0)]


class AdniOptions(msgspec.Struct, forbid_unknown_fields=True, frozen=True, kw_only=True):
    """The keys of a study file's ``[adni]`` section, which ``load_cohort`` also takes.

    Attributes
    ----------
    folder : str
        The download, relative to the study file.
    phases : str or list of str
        The phases in which subjects enrolled, or ``"all"``. Follow-up comes from every phase.
    conversion_window : int
        MCI that becomes dementia by this month is pMCI.
    max_follow_up, min_follow_up : int
        Later visits are ignored; MCI followed for less time is not called stable.
    diagnosis, mri, pet, csf : str
        A table or file name. A modality can be ``"none"``.
    """

    folder: str = "."
    phases: str | list[str] = "ADNI1"
    conversion_window: Months = 24
    max_follow_up: Months | None = None
    min_follow_up: Months = 0
    diagnosis: str | None = None
    mri: str | None = None
    pet: str | None = None
    csf: str | None = None
