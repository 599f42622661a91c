# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The method: CMLS and IMLS
#
# **How can one classifier use subjects who have different scans?**
#
# ## The idea
#
# A study of Alzheimer's disease (AD) usually has a magnetic resonance (MRI) scan of everyone, and a positron
# emission (PET) scan of only about half. Each kind of scan is a *modality*, and gives one number for each brain region. An
# ordinary classifier needs the same columns for everybody. So one must either discard the subjects without PET, or make up
# their PET values, which is called *imputation*.
#
# {cite:t}`zhou2020` do neither. They give each modality its own *projection*: a weighted sum of its regions that
# places a subject in a space which all modalities share. Nobody measures that space, so it is called *latent*. A subject with two scans is
# placed at the mean of two projections, and a subject with one scan at that one. A classifier then draws a boundary between patients and controls in the
# latent space, and does not need to know which scans put a subject there.
#
# The paper has two names for this model. The *complete multi-modality latent space* model (CMLS) is for subjects who have
# every scan, and the *incomplete* one (IMLS) is for everybody.
#
# ## A worked picture
#
# Let us fit IMLS to half of a simulated cohort, in which it must tell AD from normal controls (NC). We then score the other
# half three times: from MRI alone, from PET alone, and from whatever each subject has. The picture shows single subjects, so this page never uses your own cohort.

# %% tags=["parameters"]
profile = "quick"
out = "build"

# %%
import numpy as np
import pandas as pd

from mlslib import IMLSCV
from mlslib.publish import Chapter

chapter = Chapter("builtin:simulated", profile, out)
scans = chapter.cohorts[0].select(["mri", "pet"])
subjects = scans.take(scans.is_labelled(["NC", "AD"]))
train, new = subjects.X.iloc[::2], subjects.X.iloc[1::2]
model = IMLSCV(scans.modalities).fit(train, subjects.y[train.index] == "AD")


def score_from(modality):
    """Hide the other scan. A subject who lacks this one gets no score."""
    own = new[scans.modalities[modality]].dropna()
    return pd.Series(model.decision_function(own.reindex(columns=new.columns)), own.index)


scores = pd.DataFrame({"MRI": score_from("mri"), "PET": score_from("pet")}).reindex(new.index)
scores = scores.assign(IMLS=model.decision_function(new), Diagnosis=subjects.y)

# %% tags=["hide-input"]
from mlslib.plotting import panel
from mlslib.plotting.style import INK, SKY

figure, (both, one) = panel(
    "Two scans, one score", subjects, height=3.1, nrows=2, sharex=True, height_ratios=(4, 1)
)
for (name, own), ink, marker in zip(scores.groupby("Diagnosis"), (INK, SKY), "^o", strict=True):
    alone = own["MRI"][own["PET"].isna()]
    both.scatter(own["MRI"], own["PET"], 12, ink, marker, label=name)
    one.scatter(alone, np.linspace(0, 1, len(alone)), 12, ink, marker)
both.axline((0, 0), slope=-1, color=INK, linewidth=0.8)
one.axvline(0, color=INK, linewidth=0.8)
both.set_ylabel("Score from PET")
one.set(xlabel="Score from MRI", ylabel="No PET", yticks=[], ylim=(-0.2, 1.2))
both.legend()
chapter.figure(
    "zhou-worked",
    [figure],
    "Each mark is a new subject. With both scans (above), the model says AD where the mean of the "
    "two scores is above zero, which is to the right of the line. Without PET (below), the score "
    "from MRI decides alone.",
)
examples = scores.groupby([scores["PET"].isna(), "Diagnosis"]).head(1).set_index("Diagnosis")
chapter.table(
    "zhou-worked",
    examples.round(2).rename(columns={"MRI": "From MRI", "PET": "From PET", "IMLS": "Final score"}),
    "Four of those subjects. The final score is the mean of the scores that each one has.",
)

# %% [markdown]
# (zhou-fig1)=
# ## Figure 1: the parts of the model
#
# In the picture above, the latent space is a single line. The paper allows it many dimensions, and trains many classifiers in it, in the
# hope that different classifiers will catch different kinds of patient. Each is a support vector machine (SVM), which is a linear boundary
# placed so as to leave a wide margin between the classes. A [later chapter](zhou_reduction.ipynb) proves that the best possible fit
# uses only one dimension and one classifier, and so is the simple model that you have just seen.

# %% tags=["hide-input"]
from mlslib.plotting.diagrams import arrow, box, canvas
from mlslib.plotting.style import BLUE, GREEN, GREY, ORANGE, VERMILION

published, ax = canvas("As published", 3.1)
for x, name, ink, projection in ((24, "MRI", BLUE, "V₁"), (76, "PET", ORANGE, "V₂")):
    box(ax, (x, 92), (40, 13), f"{name} regions", ink)
    arrow(ax, (x, 85), (50 + (x - 50) / 3, 71), f"sparse {projection}")
box(ax, (50, 64), (62, 13), "one latent space H\nh dimensions", VERMILION)
for x, name in ((17, "w₁, b₁"), (43, "w₂, b₂"), (83, "C-th")):
    arrow(ax, (50 + (x - 50) / 2, 57), (x, 43))
    box(ax, (x, 36), (22, 13), f"SVM\n{name}", GREEN)
    arrow(ax, (x, 29), (50 + (x - 50) / 3, 15))
ax.text(63, 36, "…", ha="center", va="center")
box(ax, (50, 8), (62, 13), "mean score → diagnosis", GREY)

reduced, ax = canvas("At the optimum", 3.1)
for x, name, ink, k in ((21, "MRI", BLUE, "₁"), (79, "PET", ORANGE, "₂")):
    box(ax, (x, 92), (38, 13), f"{name} regions", ink)
    arrow(ax, (x, 85), (x, 64), f"sparse v{k}")
    box(ax, (x, 57), (30, 13), f"one score p{k}", ink)
    arrow(ax, (x, 50), (50 + (x - 50) / 3, 15))
ax.annotate("", (63, 57), (37, 57), arrowprops={"arrowstyle": "<|-|>", "color": VERMILION})
ax.text(50, 54, "pushed\nto agree", ha="center", va="top", color=VERMILION, size=8)
box(ax, (50, 8), (62, 13), "mean score → diagnosis", GREY)

chapter.figure(
    "zhou-fig1",
    [published, reduced],
    "The projections, the latent space and the classifiers are learned together. The second panel "
    "is the same model at its optimum.",
)

# %% [markdown]
# (zhou-table2)=
# ## Table 2: notation
#
# The equations follow the paper, in which subjects are *columns*. The library follows scikit-learn, in which they are rows.
#
# | Symbol | Meaning (size) | In the library |
# |---|---|---|
# | $N$, $M$ | The numbers of subjects and of modalities |  |
# | $d_m$ | The number of features in modality $m$ |  |
# | $X_m$ | The features of modality $m$ ($d_m \times N$) | `X` |
# | $y_i$ | The class of subject $i$: $+1$ for a patient and $-1$ for a control | `y` |
# | $O_m$ | Diagonal, with 1 where the subject has modality $m$ and 0 elsewhere ($N \times N$) | NaN in `X` |
# | $h$ | The number of latent dimensions | `n_components` |
# | $V_m$ | The projection of modality $m$ ($d_m \times h$) | `weights_` is $V\bar w$ |
# | $H$ | Column $H_i$ is subject $i$'s place in the latent space ($h \times N$) | `transform` |
# | $C$ | The number of classifiers | `n_classifiers` |
# | $W$, $b$ | Column $w_c$ and entry $b_c$ are the weights and the bias of classifier $c$, and $\bar w$ and $\bar b$ are their means ($h \times C$, and $C$) | `intercept_` is $\bar b$ |
# | $\lambda$, $\beta$, $\gamma$ | How much each term below counts | `lam`, `beta`, `gamma` |
#
# Three pieces of shorthand appear as well:
#
# - $(a)_+$ is $a$ if that is positive, and otherwise zero.
# - $\lVert A\rVert_F^2$ is the sum of the squares of a matrix's entries.
# - $\lVert A\rVert_{2,1}$ is the sum of the lengths of its rows. For a vector, $\lVert a\rVert$ is its length and $\lVert a\rVert_1$ is the sum of its entries' absolute values.
#
# (imls-objective)=
# ## The objective
#
# Training chooses the $V_m$, $H$, $W$ and $b$ that make this sum as small as possible. It is Eq. 8 of the paper.
#
# $$
# \begin{aligned}
# &\sum_{c=1}^{C}\sum_{i=1}^{N} \big(1 - y_i(H_i^\top w_c + b_c)\big)_+^2 \\
# &+ \frac{\lambda}{2}\sum_{k=1}^{h}\Big(\sum_{c=1}^{C}|W_{kc}|\Big)^2 \\
# &+ \beta\sum_{m=1}^{M}\big\|(H - V_m^\top X_m)\,O_m\big\|_F^2 \\
# &+ \gamma\sum_{m=1}^{M}\|V_m\|_{2,1}
# \end{aligned}
# $$
#
# Read it a line at a time.
#
# 1. **Classify well.** A subject costs nothing if a classifier scores them beyond 1 on the correct side. Otherwise they cost the square of the shortfall. This is
#    the *squared hinge loss*.
# 2. **Make the classifiers differ.** Two classifiers pay extra for using the same latent dimension. This is the exclusivity penalty
#    of {cite:t}`guo2017`.
# 3. **Make the modalities agree.** Each modality's projection should be close to the subject's place in the latent space. $O_m$ drops
#    the subjects who lack that modality, which is why nothing needs to be imputed.
# 4. **Use few regions.** This penalty pushes whole rows of $V_m$ to zero, and a region whose row is zero has left the model.
#
# Suppose that a new subject has the features $x_m$ for each modality $m$ in a set $\Theta$, whose size is $|\Theta|$. Their score is that of the mean classifier, at the
# mean of their projections:
#
# $$
# \bar b + \bar w^\top \frac{1}{|\Theta|}\sum_{m\in\Theta} V_m^\top x_m .
# $$
#
# (zhou-fig2)=
# ## Figure 2: who takes part in CMLS and in IMLS
#
# CMLS, the paper's Eq. 7, is the case in which everybody has every modality. Every $O_m$ is then the identity matrix, so one solver serves both models.


# %% tags=["hide-input"]
def who_is_used(title, keeps_incomplete):
    figure, ax = canvas(title, 1.7)
    subjects = ((True, True), (True, True), (True, False), (False, True))
    for y, has in zip((87, 62, 37, 12), subjects, strict=True):
        for x, name, ink, present in zip(
            (11, 34), ("MRI", "PET"), (BLUE, ORANGE), has, strict=True
        ):
            box(ax, (x, y), (20, 19), name if present else "missing", ink, absent=not present)
        if keeps_incomplete or all(has):
            arrow(ax, (46, y), (62, y))
            used = " and ".join(name for name, on in zip(("V₁", "V₂"), has, strict=True) if on)
            box(ax, (81, y), (37, 19), f"placed by {used}", VERMILION)
        else:
            box(ax, (81, y), (36, 19), "left out", GREY, absent=True)
    return figure


chapter.figure(
    "zhou-fig2",
    [
        who_is_used("CMLS needs both modalities", False),
        who_is_used("IMLS uses what each subject has", True),
    ],
    "Each row is a subject. V₁ and V₂ are the projections of MRI and of PET.",
)

# %% [markdown]
# ## Two solvers
#
# A *solver* is the algorithm that looks for the minimum. The library has two, and you can skip this section unless you want to implement one.
#
# **The published solver** (`solver="alm"`) is an augmented Lagrangian method (ALM). It makes the problem easier by splitting it: $Q$ is a copy
# of $W$, and $Z = Y - H^\top Q - 1b^\top$ holds the classifiers' residuals. Here $Y$ has the classes $y$ in each of its $C$ columns, and $1$ is a column of ones. Breaking either of
# these two definitions is charged for, by the *multipliers* $P_1$ and $P_2$ and by a penalty $\mu$ that grows as the iterations go on. Each iteration improves one block of unknowns
# at a time, with the others held still:
#
# | Block | Update |
# |---|---|
# | $V_m$ | $(X_mO_mX_m^\top + \frac{\gamma}{\beta}\Lambda)^{-1}X_mO_mH^\top$, where $\Lambda$ is diagonal and $1/\Lambda_{jj}$ is twice the length of row $j$ of $V_m$ |
# | Row $W_k$ | $(\mu Q_k + P_{1,k})(\lambda G + \mu I)^{-1}$, where $G$ is diagonal with $G_{cc} = \lVert W_k\rVert_1/(\lvert W_{kc}\rvert + \xi)$ |
# | $H_i$ | Solve a linear system with the matrix $\frac{2\beta}{\mu}n_iI + QQ^\top$, where subject $i$ has $n_i$ modalities |
# | $Q$, $b$ | Least squares |
# | $Z$ | Divide by $1 + 2/\mu$ wherever the hinge loss is above zero |
# | $P_1$, $P_2$ | Add $\mu$ times the amount by which each definition is broken |
#
# $I$ is the identity matrix, and $\xi$ is a tiny number that prevents a division by zero.
#
# **The default solver** (`solver="exact"`) finds the true minimum, by way of the simpler model in the second panel of Figure 1. The book's comparisons use
# `IMLSCV`, which also chooses the penalties by cross-validation. The chapters on [ablations](zhou_ablations.ipynb) and [parameters](zhou_parameters.ipynb) show both solvers.
