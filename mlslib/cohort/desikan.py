"""The structures of FreeSurfer's Desikan-Killiany atlas."""

DESIKAN_CORTEX = tuple(
    """bankssts caudalanteriorcingulate caudalmiddlefrontal cuneus entorhinal frontalpole fusiform
    inferiorparietal inferiortemporal insula isthmuscingulate lateraloccipital lateralorbitofrontal
    lingual medialorbitofrontal middletemporal paracentral parahippocampal parsopercularis
    parsorbitalis parstriangularis pericalcarine postcentral posteriorcingulate precentral precuneus
    rostralanteriorcingulate rostralmiddlefrontal superiorfrontal superiorparietal superiortemporal
    supramarginal temporalpole transversetemporal""".split()  # noqa: SIM905
)
DESIKAN_DEEP = (
    "accumbensarea", "amygdala", "caudate", "hippocampus", "pallidum", "putamen", "thalamusproper",
)  # fmt: skip
