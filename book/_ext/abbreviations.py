"""Each page ends by spelling out the abbreviations that it uses, since a reader may start there."""

import re

MEANINGS = {
    "AAL": "Automated Anatomical Labeling, an atlas of brain regions",
    "ACC": "accuracy",
    "AD": "Alzheimer's disease",
    "ADM": "alternating direction method",
    "ADNI": "Alzheimer's Disease Neuroimaging Initiative",
    "ALM": "augmented Lagrangian method, Zhou's solver",
    "APOE": "the gene for apolipoprotein E",
    "AUC": "area under the ROC curve",
    "BAC": "balanced accuracy",
    "CMLS": "complete multi-modality latent space, Zhou's model for subjects with every scan",
    "CSF": "cerebrospinal fluid",
    "hLRR": "high-order Laplacian regularised low-rank representation, Dong's model",
    "IMLS": "incomplete multi-modality latent space, Zhou's model for subjects who lack a scan",
    "MCI": "mild cognitive impairment",
    "MMSE": "Mini-Mental State Examination",
    "MRI": "magnetic resonance imaging",
    "NC": "normal control",
    "NPV": "negative predictive value",
    "PET": "positron emission tomography",
    "pMCI": "progressive MCI, which later became dementia",
    "PPV": "positive predictive value",
    "ROC": "receiver operating characteristic",
    "SD": "standard deviation",
    "SEN": "sensitivity",
    "sMCI": "stable MCI, which did not become dementia",
    "SPE": "specificity",
    "SVM": "support vector machine",
}


def spelt_out(page):
    """A closing paragraph for a page's HTML, or nothing if it uses no abbreviation."""
    words = set(re.findall(r"\w+", page))
    # A meaning can use another abbreviation.
    words.update(re.findall(r"\w+", " ".join(MEANINGS.get(word, "") for word in words)))
    used = "; ".join(
        f"<b>{short}</b>, {full}" for short, full in MEANINGS.items() if short in words
    )
    return f'<p class="abbreviations">Abbreviations: {used}.</p>' if used else ""
