"""What can be chosen when reading an ADNI folder."""

from typing import Annotated

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0)]


class AdniOptions(msgspec.Struct, forbid_unknown_fields=True, frozen=True, kw_only=True):
    """The keys of a study file's ``[adni]`` section, which ``load_cohort`` also takes.

    Attributes
    ----------
    folder : "download"
        The download, or one merged table, relative to the study file.
    phases : ["ADNI1", "ADNIGO", "ADNI2"]
        Where subjects enrolled, up to ``ADNI4``, or ``"all"``. Follow-up comes from every phase.
    conversion_window : 36
        MCI that becomes dementia by this month is pMCI.
    max_follow_up : 96
        Visits after this month are ignored.
    min_follow_up : 0
        The months that MCI must be followed to count as stable; by default the window.
    diagnosis : "ADNIMERGE"
        The table or file of diagnoses; by default the most preferred table.
    mri : "UCSFFSX7"
        The table or file for MRI. ``"none"`` drops the modality.
    pet : "UCBERKELEYFDG"
        The table or file for FDG PET, or ``"none"``.
    csf : "UPENNBIOMK9"
        The table or file for CSF, or ``"none"``.
    amyloid : true
        Add amyloid PET: Centiloids, or the regions of the tracer ``"FBP"``, ``"FBB"`` or ``"NAV"``.
    tau : true
        Add tau PET. ``"FTP"``, ``"MK6240"``, ``"PI2620"``, ``"FTP_PVC"`` and so on name the tracer.
    plasma : true
        Add one laboratory's plasma markers. ``"UPENN"``, ``"C2N"`` or ``"UGOT"`` names it.
    apoe : true
        Add the numbers of ε2 and ε4 alleles.
    demographics : true
        Add age, sex and education as a modality.
    cognition : ["MMSE", "CDRSB"]
        Add these scores. ``true`` adds ``MMSE``, ``ADAS13``, ``FAQ`` and ``ADNI_MEM``.
    abeta_ratio : true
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
