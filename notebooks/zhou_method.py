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
# {cite:t}`zhou2020` project each modality into one shared latent space, and classify there. A subject
# with two scans gets the mean of two projections, and a subject with one gets that one. Nothing is
# imputed and nobody is left out.
#
# (zhou-fig1)=
# ## Figure 1: the framework

# %% tags=["parameters", "hide-input"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %% tags=["hide-input"]
from mlslib.plotting.diagrams import arrow, box, canvas
from mlslib.plotting.style import BLUE, GREEN, GREY, ORANGE, VERMILION
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out)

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
# The model minimises four terms (Eq. 8) over $V$, $H$, $W$ and $b$:
#
# $$
# \begin{aligned}
# &\sum_{c=1}^{C}\sum_{i=1}^{N} \big(1 - y_i(h_i^\top w_c + b_c)\big)_+^2 \\
# &+ \frac{\lambda}{2}\sum_{k=1}^{h}\Big(\sum_{c=1}^{C}|W_{kc}|\Big)^2 \\
# &+ \beta\sum_{m=1}^{M}\big\|(H - V_m^\top X_m)\,O_m\big\|_F^2 \\
# &+ \gamma\sum_{m=1}^{M}\|V_m\|_{2,1}
# \end{aligned}
# $$ (imls)
#
# 1. Each of $C$ classifiers should separate the classes in the latent space.
# 2. Two classifiers pay extra for using the same latent dimension. This is the exclusivity penalty
#    of {cite:t}`guo2017`, meant to make them differ.
# 3. Each modality's projection should be close to the subject's latent position.
# 4. Whole rows of $V_m$ are pushed to zero, which drops regions from the model.
#
# A new subject with the modalities $\Theta$ is scored by the mean classifier:
#
# $$
# \bar b + \bar w^\top \frac{1}{|\Theta|}\sum_{m\in\Theta} V_m^\top x_m .
# $$
#
# (zhou-table2)=
# ## Table 2: notation
#
# | Symbol | Size | Meaning | In the library |
# |---|---|---|---|
# | $X_m$ | $d_m \times N$ | Features of modality $m$ | `X`, with subjects as rows |
# | $O_m$ | $N \times N$ | Diagonal; 1 where the subject has modality $m$ | NaN in `X` |
# | $V_m$ | $d_m \times h$ | Projection | `weights_` is $V\bar w$ |
# | $H$ | $h \times N$ | Latent representation | `transform` projects subjects |
# | $W$, $b$ | $h \times C$, $C$ | Classifiers and their biases | `intercept_` is $\bar b$ |
# | $h$ | | Latent dimensions | `n_components` |
# | $C$ | | Classifiers | `n_classifiers` |
# | $\lambda$, $\beta$, $\gamma$ | | Weights of the terms | `lam`, `beta`, `gamma` |
# | $N$, $M$, $d_m$ | | Subjects, modalities, features | |
#
# (zhou-fig2)=
# ## Figure 2: complete and incomplete
#
# CMLS (Eq. 7) is the case in which every $O_m$ is the identity, so one solver serves both.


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
            box(ax, (81, y), (36, 19), f"h from {used}", VERMILION)
        else:
            box(ax, (81, y), (36, 19), "left out", GREY, absent=True)
    return figure


chapter.figure(
    "zhou-fig2",
    [
        who_is_used("CMLS needs both modalities", False),
        who_is_used("IMLS uses what each subject has", True),
    ],
    "Each row is a subject.",
)

# %% [markdown]
# ## Two solvers
#
# **The published one** (`solver="alm"`) is an augmented Lagrangian method. It adds the constraints
# $Q = W$ and $Z = Y - H^\top Q - 1b^\top$, with multipliers $P_1$ and $P_2$, and repeats:
#
# | Block | Update |
# |---|---|
# | $V_m$ | $(X_mO_mX_m^\top + \frac{\gamma}{\beta}\Lambda)^{-1}X_mO_mH^\top$, with $\Lambda_{jj} = 1/(2\lVert\text{row } j \text{ of } V_m\rVert)$ |
# | Row $k$ of $W$ | $(\mu Q_k + P_{1,k})(\lambda G + \mu I)^{-1}$, with $G_{cc} = \lVert W_k\rVert_1/(\lvert W_{kc}\rvert + \xi)$ |
# | $h_i$ | A linear system with $\frac{2\beta}{\mu}n_iI + QQ^\top$, where subject $i$ has $n_i$ modalities |
# | $Q$, $b$ | Least squares |
# | $Z$ | Shrink by $1 + 2/\mu$ where the hinge is active |
# | $P_1$, $P_2$ | Add $\mu$ times each constraint's violation |
#
# **The default** (`solver="exact"`) finds the global minimum, using the
# [reduction](zhou_reduction.ipynb) in the second panel of Figure 1. The comparisons use `IMLSCV`,
# which tunes along a path of that reduced problem. The ablations and the parameter analysis show both.
