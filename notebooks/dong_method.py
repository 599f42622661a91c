# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The method: hLRR
#
# **How can subjects describe one another, when each has different scans and all scans are noisy?**
#
# {cite:t}`dong2021` sort subjects into groups within which nothing is missing. In each group, every
# subject is rewritten as a mixture of the group's subjects plus a sparse error. An SVM classifies the
# mixtures, and the groups vote.
#
# Our copy of the paper lacks its equations. Those below are a reconstruction from its prose and from
# the method that it builds on (Yin, Gao and Lin, *IEEE TPAMI* 38(3), 2016).
#
# (dong-fig1)=
# ## Figure 1: the framework

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.publish.chapter import Chapter
from mlslib.report import hlrr_pictures as pictures

chapter = Chapter(cohort, profile, out)
chapter.figure(
    "dong-fig1",
    [pictures.framework(), pictures.groups_figure()],
    "The three steps, and who is in which group. A subject is in every group whose modalities they have.",
)

# %% [markdown]
# A group holds everyone who has *at least* its modalities. Three modalities give seven groups. With more
# than three, each modality has a group, and so does each of the eight commonest combinations. A group
# with one class, or with fewer than ten subjects, does not vote.
#
# ## The hypergraph
#
# An edge of a graph joins two subjects; a hyperedge joins any number. With a group's subjects as the
# columns of $X$, each is first coded sparsely by the others:
#
# $$
# \min_{s_i}\ \|x_i - Xs_i\|^2 + \beta_s\|s_i\|_1, \quad s_{ii} = 0 .
# $$
#
# Hyperedge $i$ holds subject $i$ and every $j$ with $|s_{ij}| \ge \theta$. With `hypergraph="knn"` it holds
# the nearest neighbours instead. The hypergraph's Laplacian is
#
# $$
# L = I - D_v^{-1/2} H D_e^{-1} H^\top D_v^{-1/2} .
# $$

# %%
chapter.figure(
    "dong-hypergraph",
    pictures.hypergraph_figures(),
    "A hypergraph on two CSF markers. Each coloured shape spans the hyperedge of its large dot, which is one column of H. A coefficient can be negative, so a hyperedge can reach a subject on the far side.",
)

# %% [markdown]
# ## The representation
#
# Each group solves its own problem (Eq. 14), which uses no labels:
#
# $$
# \begin{aligned}
# \min_{Z, E}\ & \|Z\|_* + \lambda\|Z\|_1 \\
# & + \beta\,\mathrm{tr}(Z L Z^\top) + \gamma\|E\|_1 \\
# \text{s.t.}\ & X = XZ + E, \quad Z \ge 0 .
# \end{aligned}
# $$ (hlrr)
#
# 1. The nuclear norm asks for few distinct mixtures.
# 2. Each subject should draw on few others.
# 3. Subjects who share a hyperedge should have similar columns of $Z$.
# 4. Whatever the mixture cannot explain is error, which should be confined to few cells.
#
# The meaning of $\gamma$ depends on the scale of $X$, which the paper does not give. We standardise the
# features, scale a group's subjects to unit mean squared length, and divide $\gamma$ by $\sqrt D$. One value
# then suits a group with 3 features and one with 183.

# %%
example = pictures.Decomposition()
chapter.figure(
    "dong-decomposition",
    example.figures(),
    "Z and E at the default penalties. Column i of Z is subject i's mixture; the diagonal is off the colour scale.",
)
chapter.say(example.summary())

# %% [markdown]
# ## New subjects and the vote
#
# The paper does not say how a held-out subject gets a column of $Z$. We leave the training subjects' $Z$
# as it is, and give the newcomer $x$ the $z \ge 0$ that adds least to {eq}`hlrr`, to second order:
#
# $$
# \begin{aligned}
# &\tfrac12 z^\top (ZZ^\top)^{-1/2} z + \lambda\|z\|_1 \\
# &+ \beta\ell\,\|z - \bar z\|^2 + \gamma\|x - Xz\|_1 .
# \end{aligned}
# $$
#
# Here $\bar z$ is the mean code in the hyperedges that the newcomer would join, and $\ell$ is the mean
# diagonal of $L$. So a score never depends on who else is being scored. The
# [ablations](dong_ablation.ipynb) compare this with solving again with the held-out subjects included.
#
# Every group whose modalities the subject has casts one vote. The score is the majority's sign times the
# size of the mean margin, and the mean margin settles a tie.
#
# (dong-table2)=
# ## Table 2: notation
#
# | Symbol | Size | Meaning | In the library |
# |---|---|---|---|
# | $X$ | $D \times N$ | A group's features, with subjects as columns | `X` of `solve_hlrr` |
# | $S$ | $N \times N$ | Sparse codes that choose the hyperedges | `sparse_codes` |
# | $H$ | $N \times N$ | 1 where a subject is in a hyperedge | `sparse_hyperedges` |
# | $D_v$ | $N \times N$ | Diagonal; the hyperedges that hold each subject | |
# | $D_e$ | $N \times N$ | Diagonal; the subjects in each hyperedge | |
# | $L$ | $N \times N$ | Laplacian | `laplacian` |
# | $Z$ | $N \times N$ | Representation | `Z` of the solution |
# | $E$ | $D \times N$ | Error | `E` of the solution |
# | $\lambda$, $\beta$, $\gamma$ | | Weights of the terms | `lam`, `beta`, `gamma` |
#
# (dong-table3)=
# ## Table 3: the published algorithm
#
# Linearised ADM gives $Z$ a copy $J$, with multipliers $G$ for $X = XZ + E$ and $Q$ for $Z = J$. All start at
# zero. SVT shrinks a matrix's singular values towards zero, and soft shrinks its entries.
#
# | Step | Update |
# |---|---|
# | 1 | $R = XZ - X + E - G/\mu$ |
# | 2 | $\nabla = 2\beta ZL + \mu X^\top R + \mu(Z - J) + Q$ |
# | 3 | $\eta = 1.02\,\big(2\beta\lVert L\rVert_2 + \mu(1 + \lVert X\rVert_2^2)\big)$ |
# | 4 | $Z \leftarrow \mathrm{SVT}(Z - \nabla/\eta,\ 1/\eta)$ |
# | 5 | $E \leftarrow \mathrm{soft}(X - XZ + G/\mu,\ \gamma/\mu)$ |
# | 6 | $J \leftarrow \max(Z + (Q - \lambda)/\mu,\ 0)$ |
# | 7 | $G \leftarrow G + \mu(X - XZ - E)$ and $Q \leftarrow Q + \mu(Z - J)$ |
# | 8 | If the step was small: stop if the constraints hold, and otherwise raise $\mu$ |
#
# This is `solver="published"`. The default solver [reaches the same optimum](dong_convergence.ipynb) by
# another route.
