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
# ## The idea
#
# People with the same disease tend to have similar brains. So one subject's measurements should be close to a weighted mean of some other subjects' measurements. Whatever
# such a *mixture* cannot explain is likely to be an error, such as a region that the software outlined badly.
#
# {cite:t}`dong2021` build on this. They rewrite each subject as a mixture of the subjects plus a few errors, throw the errors away, and classify the subject by the
# mixture's weights. They call it *high-order Laplacian regularised low-rank representation* (hLRR). The weights are the *representation*. It is of *low rank* if everybody's weights
# are variations on a few basic mixtures. The *high-order Laplacian* asks that clusters of similar subjects get similar weights.
#
# A mixture needs everybody to have the same columns, and not everybody has a magnetic resonance (MRI) scan, a positron emission (PET) scan and a sample of cerebrospinal fluid (CSF). So hLRR works separately
# on each group of subjects who share some of these *modalities*, and lets the groups vote.
#
# ## A worked picture
#
# We make up thirty subjects with twenty regions each. Half of them follow one pattern and half another, with a little noise. Then we spoil one value of the first subject, and
# ask the solver to describe everybody.

# %% tags=["parameters"]
profile = "quick"
out = "build"

# %%
import numpy as np

from mlslib.models.hlrr.one_group import one_group
from mlslib.publish import Chapter
from mlslib.solvers import solve_hlrr

chapter = Chapter("builtin:simulated", "quick", out)
wave = np.sin(np.linspace(0, 2 * np.pi, 20) + 0.5)
noise = np.random.default_rng(0).normal(0, 0.15, (30, 20))
table = np.repeat([wave, -wave], 15, axis=0) + noise
table[0, 13] += 4  # the gross error

toy = one_group(table)
found = solve_hlrr(toy.X, toy.laplacian, lam=0.1, beta=10, gamma=4 / toy.length, tol=1e-3)
measured, mixture = toy.length * toy.X[:, 0], toy.length * toy.X @ found.Z[:, 0]

# %% tags=["hide-input"]
from mlslib.plotting import panel
from mlslib.plotting.style import INK, MUTED, SKY, VERMILION

weights, ax = panel("The first subject's mixture", "made-up data · n = 30", height=2)
for rows, ink, name in ((range(15), INK, "same pattern"), (range(15, 30), SKY, "other pattern")):
    ax.plot(np.add(rows, 1), found.Z[rows, 0], "o", color=ink, markersize=3.5, label=name)
ax.set(xlabel="Subject", ylabel="Weight")
ax.legend()

profiles, ax = panel("What the mixture explains", "made-up data · n = 30", height=2)
regions = np.arange(1, 21)
ax.vlines(regions, mixture, measured, MUTED, linewidth=0.8, label="error")
ax.plot(regions, measured, "o", color=INK, markersize=3.5, label="measured")
ax.plot(regions, mixture, color=VERMILION, label="mixture")
ax.set(xlabel="Region", ylabel="Value (standardised)", xticks=[1, 5, 10, 15, 20])
ax.legend()
chapter.figure(
    "dong-worked",
    [weights, profiles],
    "The first subject is described by those who share their pattern, although the solver was told "
    "no labels. The mixture follows that pattern, and leaves the spoilt value in region 14 as error.",
)

# %% [markdown]
# (dong-fig1)=
# ## Figure 1: the three steps
#
# The whole method has three steps, which the rest of this page takes in turn: form the groups, find each group's representation, and let the groups' classifiers vote. Each classifier is a support vector machine
# (SVM), which is a linear boundary with a wide margin.
#
# Our copy of the paper lacks its equations. We rebuilt those below from its prose, and from the method of {cite:t}`yin2016`, on which it builds.

# %% tags=["hide-input"]
from mlslib.plotting.diagrams import arrow, box, canvas
from mlslib.plotting.style import BLUE, GREEN, GREY, ORANGE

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
chapter.figure(
    "dong-fig1",
    [framework],
    "Each group of subjects gets its own representation Z and its own SVM, and the SVMs vote.",
)

# %% [markdown]
# ## The groups
#
# A group holds everyone who has *at least* its modalities. A subject with all three therefore belongs to every group, and a subject with MRI alone belongs to one.

# %% tags=["hide-input"]
from mlslib.grouping import exact_groups, overlapping_groups, pattern_name

(simulated,) = chapter.cohorts
observed = simulated.availability.to_numpy()
patterns, groups = exact_groups(observed), overlapping_groups(observed)

figure, ax = panel("The groups overlap", simulated)
sizes = np.array([len(pattern.members) for pattern in patterns])
for group in groups:
    inside = [set(group.modalities) <= set(pattern.modalities) for pattern in patterns]
    name = f"{pattern_name(list(simulated.modalities), group.modalities)} ({len(group.members)})"
    ax.barh(name, sizes[inside], 0.7, (sizes.cumsum() - sizes)[inside], color=GREY, ec="white")
ax.set(xlabel="Subjects, sorted by what they have", xlim=(0, len(simulated)))
ax.invert_yaxis()
chapter.figure("dong-groups", [figure], "A subject is in every group whose modalities they have.")

# %% [markdown]
# Three modalities give seven groups. With more modalities the groups would soon be too many, so each modality gets a group, and so does each of the eight
# commonest combinations. A group with one class, or with fewer than ten subjects, does not vote.
#
# (dong-table2)=
# ## Table 2: notation
#
# From here on we work inside one group. The equations follow the paper, in which subjects are *columns*.
#
# | Symbol | Meaning (size) | In the library |
# |---|---|---|
# | $N$, $D$ | The numbers of subjects and of features in the group |  |
# | $X$ | The features; column $x_i$ is subject $i$ ($D \times N$) | `X` of `solve_hlrr` |
# | $S$ | Column $s_i$ is a first, rough mixture for subject $i$, which only serves to find their neighbours ($N \times N$) | `sparse_codes` |
# | $\beta_s$, $\theta$ | How sparse those mixtures are, and the smallest weight that makes a neighbour |  |
# | $H$ | 1 where a subject (row) is in a hyperedge (column), and otherwise 0 ($N \times N$) | `sparse_hyperedges` |
# | $D_v$ | Diagonal; how many hyperedges hold each subject ($N \times N$) |  |
# | $D_e$ | Diagonal; how many subjects each hyperedge holds ($N \times N$) |  |
# | $L$ | The hypergraph's Laplacian ($N \times N$) | `laplacian` |
# | $Z$ | The representation; column $i$ holds the weights of subject $i$'s mixture ($N \times N$) | `Z` of the solution |
# | $E$ | The errors ($D \times N$) | `E` of the solution |
# | $\lambda$, $\beta$, $\gamma$ | How much each term of the objective counts | `lam`, `beta`, `gamma` |
#
# There are also some standard pieces of shorthand:
#
# - $\lVert a\rVert$ is a vector's length, and $\lVert A\rVert_1$ is the sum of the absolute values of a vector's or a matrix's entries. As a penalty, that sum sets many entries to exactly zero.
# - $\lVert A\rVert_*$, the *nuclear norm*, is the sum of a matrix's singular values. As a penalty, it lowers the rank. $\lVert A\rVert_2$ is the largest singular value.
# - $\mathrm{tr}(A)$ is the sum of a matrix's diagonal, and $I$ is the identity matrix.
#
# ## The hypergraph
#
# In an ordinary graph, an edge joins two subjects. In a *hypergraph*, a hyperedge joins any number of them, so it can stand for a whole cluster. To find the clusters, each subject is first described by
# as few of the others as possible:
#
# $$
# \min_{s_i}\ \|x_i - Xs_i\|^2 + \beta_s\|s_i\|_1, \quad s_{ii} = 0 .
# $$
#
# Hyperedge $i$ then holds subject $i$, and every subject $j$ whose weight $|s_{ij}|$ is at least $\theta$. With `hypergraph="knn"` it holds
# the nearest neighbours instead. The *Laplacian* is a matrix that turns the hypergraph into a measure of roughness, which is small for anything that varies little within each hyperedge:
#
# $$
# L = I - D_v^{-1/2} H D_e^{-1} H^\top D_v^{-1/2} .
# $$

# %% tags=["hide-input"]
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull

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
# (hlrr-objective)=
# ## The representation
#
# Each group finds the mixtures $Z$ and the errors $E$ that make the sum below as small as possible. It is Eq. 14 of the paper, and it uses no diagnoses.
#
# $$
# \begin{aligned}
# \min_{Z, E}\ & \|Z\|_* + \lambda\|Z\|_1 \\
# & + \beta\,\mathrm{tr}(Z L Z^\top) + \gamma\|E\|_1 \\
# \text{such that}\ & X = XZ + E, \quad Z \ge 0 .
# \end{aligned}
# $$
#
# The last line says that each subject is a mixture plus an error, and that no weight is negative. Many choices would satisfy it, and the four terms pick among them.
#
# 1. **Low rank.** There should be few distinct mixtures.
# 2. **Sparsity.** Each subject should draw on few others.
# 3. **Smoothness.** Subjects who share a hyperedge should have similar mixtures.
# 4. **Few errors.** What the mixtures leave unexplained should be confined to few cells.
#
# The meaning of $\gamma$ depends on the scale of $X$, which the paper does not give. We standardise the
# features, scale a group's subjects so that their mean squared length is 1, and divide $\gamma$ by $\sqrt D$. One value
# then suits both a group with 3 features and a group with 183.
#
# Realistic data are far noisier than the worked picture. Here is the solution for the simulated MRI of 100 normal controls (NC) and 100 patients with Alzheimer's disease (AD), at the default penalties.

# %%
n = 100
rows = np.concatenate([np.flatnonzero(simulated.y == label)[:n] for label in ("NC", "AD")])
group = one_group(simulated.X[simulated.modalities["mri"]].iloc[rows])
solution = solve_hlrr(group.X, group.laplacian, lam=0.1, beta=10, gamma=4 / group.length, tol=1e-3)
Z, E = solution.Z, group.length * solution.E
others = Z - np.diag(Z.diagonal())


# %% tags=["hide-input"]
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
    "Column i of Z is subject i's mixture. Darker blocks on the diagonal mean that subjects draw more "
    "on their own class. Each subject's weight on themselves is off the colour scale.",
)

# %% tags=["hide-input"]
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
# Each group's SVM is trained on the columns of $Z$. A new subject has no column, and the paper does not say how they get one. We leave the training subjects' $Z$
# as it is. A newcomer with the features $x$ gets the weights $z \ge 0$ that add least to the {ref}`objective <hlrr-objective>`. One more subject changes the solution only a little,
# so we can approximate what they add by
#
# $$
# \begin{aligned}
# &\tfrac12 z^\top (ZZ^\top)^{-1/2} z + \lambda\|z\|_1 \\
# &+ \beta\ell\,\|z - \bar z\|^2 + \gamma\|x - Xz\|_1 .
# \end{aligned}
# $$
#
# The four terms match those above. Here $\bar z$ is the mean mixture in the hyperedges that the newcomer would join, and $\ell$ is the mean of the
# diagonal of $L$. A score thus never depends on who else is being scored. The
# [ablations](dong_ablation.ipynb) try the alternative, which is to solve the whole problem again with the new subjects included.
#
# Every group whose modalities the subject has then casts one vote, and the majority decides. A ROC curve needs a graded score too, so we take the mean of the SVMs' scores and give it the majority's
# sign. That mean also settles a tie.
#
# (dong-table3)=
# ## Table 3: our reconstruction of the algorithm
#
# You can skip this section unless you want to implement the solver. Our copy of the paper lacks this table, so the steps are those of the method that it names: the linearised alternating direction method (ADM) of {cite:t}`lin2011`.
#
# The method gives $Z$ a copy $J$, so that each can answer for different terms. Breaking $X = XZ + E$ or $Z = J$ is charged for, by the *multipliers* $G$ and $Q$ and by a penalty $\mu$. All five matrices start at
# zero. Below, $\mathrm{soft}(A, t)$ moves each entry of $A$ towards zero by $t$, and $\mathrm{SVT}(A, t)$ does the same to its singular values.
#
# | Step | Update |
# |---|---|
# | 1. Residual | $R = XZ - X + E - G/\mu$ |
# | 2. Gradient | $\nabla = 2\beta ZL + \mu X^\top R + \mu(Z - J) + Q$ |
# | 3. Inverse step size | $\eta = 1.02\,\big(2\beta\lVert L\rVert_2 + \mu(1 + \lVert X\rVert_2^2)\big)$ |
# | 4. Mixtures | $Z \leftarrow \mathrm{SVT}(Z - \nabla/\eta,\ 1/\eta)$ |
# | 5. Errors | $E \leftarrow \mathrm{soft}(X - XZ + G/\mu,\ \gamma/\mu)$ |
# | 6. Copy | $J \leftarrow \max(Z + (Q - \lambda)/\mu,\ 0)$ |
# | 7. Multipliers | $G \leftarrow G + \mu(X - XZ - E)$ and $Q \leftarrow Q + \mu(Z - J)$ |
# | 8. Stopping | If little changed, stop if both equations hold, and otherwise raise $\mu$. Go back to step 1. |
#
# This is `solver="published"`. The default solver [reaches the same optimum](dong_convergence.ipynb) by a
# faster route.
