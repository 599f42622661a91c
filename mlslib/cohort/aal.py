"""The 90 cerebral regions of the AAL atlas (Tzourio-Mazoyer et al. 2002), in label order."""

# Each entry is a left and right pair; the key is a coarse anatomical grouping.
_RUNS = (
    ("frontal", "Precentral Frontal_Sup Frontal_Sup_Orb Frontal_Mid Frontal_Mid_Orb"),
    ("frontal", "Frontal_Inf_Oper Frontal_Inf_Tri Frontal_Inf_Orb Rolandic_Oper Supp_Motor_Area"),
    ("frontal", "Olfactory Frontal_Sup_Medial Frontal_Med_Orb Rectus"),
    ("limbic", "Insula Cingulum_Ant Cingulum_Mid Cingulum_Post"),
    ("limbic", "Hippocampus ParaHippocampal Amygdala"),
    ("occipital", "Calcarine Cuneus Lingual Occipital_Sup Occipital_Mid Occipital_Inf Fusiform"),
    ("parietal", "Postcentral Parietal_Sup Parietal_Inf SupraMarginal Angular Precuneus"),
    ("parietal", "Paracentral_Lobule"),
    ("deep", "Caudate Putamen Pallidum Thalamus"),
    ("temporal", "Heschl Temporal_Sup Temporal_Pole_Sup Temporal_Mid Temporal_Pole_Mid"),
    ("temporal", "Temporal_Inf"),
)

LOBES = {structure: lobe for lobe, run in _RUNS for structure in run.split()}
REGIONS = tuple(f"{structure}_{side}" for structure in LOBES for side in "LR")
