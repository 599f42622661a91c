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

# %% tags=["parameters", "hide-input"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %% tags=["hide-input"]
from mlslib.plotting.diagrams import arrow, box, canvas
from mlslib.plotting.style import BLUE, GREEN, GREY, ORANGE, VERMILION
from mlslib.publish import Chapter

framework, ax = canvas("Three steps", 3.1)
box(ax, (50, 94), (92, 10), "subjects with some of MRI, PET and CSF", GREY)
for x, name in ((15, "all three"), (45, "MRI + PET"), (85, "CSF")):
    arrow(ax, (x, 89), (x, 81))
    box(ax, (x, 75), (27, 11), name, BLUE)
    arrow(ax, (x, 69), (x, 61))
    box(ax, (x, 52), (27, 17), "hypergraph L\nX = XZ + E", VERMILION)
    arrow(ax, (x, 43), (x, 35))
    box(ax, (x, 29), (27, 11), "SVM on Z", ORANGE)
    arrow(ax, (x, 23), (50 + (x - 50) / 2, 13))
for y in (75, 52, 29):
    ax.text(65, y, "…", ha="center", va="center")
box(ax, (50, 7), (62, 11), "majority vote → diagnosis", GREEN)
Chapter(cohort, profile, out).figure(
    "dong-fig1", [framework], "Groups, representations and a vote."
)

# %% [markdown]
# ## The groups
#
# The pictures on this page show single subjects, so they always use the simulated cohort.

# %%
import numpy as np

from mlslib.grouping import exact_groups, overlapping_groups, pattern_name
from mlslib.plotting import panel
from mlslib.publish import Chapter

chapter = Chapter("builtin:simulated", "quick", out)
(simulated,) = chapter.cohorts
observed = simulated.availability.to_numpy()
patterns, groups = exact_groups(observed), overlapping_groups(observed)

figure, ax = panel("The groups overlap", simulated)
sizes = np.array([len(pattern.members) for pattern in patterns])
for group in groups:
    inside = [set(group.modalities) <= set(pattern.modalities) for pattern in patterns]
    name = f"{pattern_name(list(simulated.modalities), group.modalities)} ({len(group.members)})"
    ax.barh(name, sizes[inside], 0.7, (sizes.cumsum() - sizes)[inside], color="C0", ec="white")
ax.set(xlabel="Subjects, sorted by what they have", xlim=(0, len(simulated)))
ax.invert_yaxis()
chapter.figure("dong-groups", [figure], "A subject is in every group whose modalities they have.")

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
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull

from mlslib.models.hlrr.one_group import one_group

markers = np.log(simulated.X[["csf_abeta42", "csf_tau"]].dropna().to_numpy()[:30])
points = (markers - markers.mean(axis=0)) / markers.std(axis=0)
points = points[np.argsort(np.arctan2(*points.T))]
H = one_group(points).incidence

plane, ax = panel("Five hyperedges", "simulated data · n = 30")
matrix, grid = panel("The incidence matrix H", "simulated data · n = 30")
ax.scatter(*points.T, s=9, color="black", zorder=3)
grid.imshow(H, cmap="Greys", vmax=1.6)
circle = 0.13 * np.array([[np.cos(a), np.sin(a)] for a in np.linspace(0, 2 * np.pi, 24)])
for k, edge in enumerate(range(0, 30, 6)):
    members, ink = np.flatnonzero(H[:, edge]), f"C{k}"
    padded = (points[members, None] + circle).reshape(-1, 2)
    ax.add_patch(Polygon(padded[ConvexHull(padded).vertices], fc=(ink, 0.2), ec=ink, lw=0.9))
    ax.scatter(*points[edge], s=45, color=ink, edgecolor="black", linewidth=0.6, zorder=4)
    grid.scatter(np.full(len(members), edge), members, s=16, marker="s", color=ink)
ax.set(xlabel="Amyloid (standardised)", ylabel="Tau (standardised)")
grid.set(xlabel="Hyperedge", ylabel="Subject")
chapter.figure(
    "dong-hypergraph",
    [plane, matrix],
    "A hypergraph on two CSF markers. Each coloured shape spans the hyperedge of its large dot, "
    "which is one column of H. A coefficient can be negative, so a hyperedge can reach a subject "
    "on the far side.",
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
#
# Here it is solved for the MRI of 100 controls (NC) and 100 patients (AD), at the default penalties.

# %%
from mlslib.solvers import solve_hlrr

n = 100
rows = np.concatenate([np.flatnonzero(simulated.y == label)[:n] for label in ("NC", "AD")])
group = one_group(simulated.X[simulated.modalities["mri"]].iloc[rows])
solution = solve_hlrr(group.X, group.laplacian, lam=0.1, beta=10, gamma=4 / group.length, tol=1e-3)
Z, E = solution.Z, group.length * solution.E
others = Z - np.diag(Z.diagonal())


def draw(title, values, down, colours, limits):
    figure, ax = panel(title, f"simulated data · MRI · n = {2 * n}", height=2.9)
    image = ax.imshow(values, colours, aspect="auto", interpolation="nearest", clim=limits)
    figure.colorbar(image, extend="both" if limits[0] else "max", shrink=0.8)
    ax.axvline(n - 0.5, color="black", linewidth=0.6)
    ax.set_xticks([n / 2, 1.5 * n], ["NC", "AD"])
    ax.set(xlabel="Subject", ylabel=down)
    return figure


chapter.figure(
    "dong-decomposition",
    [
        draw("The representation Z", Z, "Represented by", "Blues", (0, np.quantile(others, 0.995))),
        draw("The error E, in standard deviations", E, "Region", "RdBu_r", (-2, 2)),
    ],
    "Column i of Z is subject i's mixture; the diagonal is off the colour scale.",
)

# %%
singular = np.linalg.svd(Z, compute_uv=False)
rank = np.searchsorted(singular.cumsum(), 0.9 * singular.sum()) + 1
within = (others[:n, :n].sum() + others[n:, n:].sum()) / others.sum()
chapter.say(
    f"Here {(Z > 0).mean():.0%} of Z is above zero, and {rank} of its {2 * n} singular values make "
    f"up 90% of its nuclear norm. Of the weight that subjects give to others, {within:.0%} stays "
    f"within their diagnosis, where chance would give half. In E, {(abs(E) > 0.1).mean():.0%} of "
    "the cells exceed 0.1 standard deviations."
)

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
# ## Table 3: our reconstruction of the algorithm
#
# Our copy of the paper lacks this table, so the steps are those of the linearised ADM that it names and cites.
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
