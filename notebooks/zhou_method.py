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

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.plotting import diagrams
from mlslib.publish.chapter import Chapter

chapter = Chapter(cohort, profile, out)
chapter.figure(
    "zhou-fig1",
    [diagrams.framework(), diagrams.reduced_framework()],
    "The projections, the latent space and the classifiers are learned together. The second panel is the same model at its optimum.",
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

# %%
chapter.figure(
    "zhou-fig2",
    [diagrams.who_is_used(False), diagrams.who_is_used(True)],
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
# [reduction](zhou_reduction.ipynb) in the second panel of Figure 1. The comparisons use it, tuned by
# `IMLSCV`. The ablations and the parameter analysis show both.
