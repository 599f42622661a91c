"""What can be chosen when reading an ADNI folder."""

from typing import Annotated

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0)]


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
        Later visits are ignored; MCI followed for less time is not called stable. By default,
        stable means followed to the end of the window.
    diagnosis, mri, pet, csf : str
        A table or file name. A modality can be ``"none"``.
    amyloid, tau, plasma : bool or str
        Add this modality. A tracer's or an assay's name chooses among its sources.
    apoe, demographics : bool
        Add the ε2 and ε4 counts; add age, sex and education.
    cognition : bool or list of str
        Add cognitive scores: all but CDRSB, or those listed.
    abeta_ratio : bool
        Add the ratio of amyloid 42 to 40 to the Elecsys CSF markers.
    """

    folder: str = "."
    phases: str | list[str] = "ADNI1"
    conversion_window: Count = 24
    max_follow_up: Count | None = None
    min_follow_up: Count | None = None
    diagnosis: str | None = None
    mri: str | None = None
    pet: str | None = None
    csf: str | None = None
    amyloid: bool | str = False
    tau: bool | str = False
    plasma: bool | str = False
    apoe: bool = False
    demographics: bool = False
    cognition: bool | list[str] = False
    abeta_ratio: bool = False
