# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What the objective reduces to
#
# **What kind of model is IMLS at its optimum, and does the published solver reach it?**

# %% [markdown]
# ## The idea
#
# The {ref}`objective <imls-objective>` seems to describe a rich model, with a latent space of many dimensions and many classifiers that are made to differ. But nothing in it *rewards* a classifier for differing, and
# only the direction across the boundary affects the loss. So the cheapest solution has identical classifiers, and spends nothing on any other direction. What remains is the
# model of the [worked picture](zhou_method.ipynb): one score from each modality, and their mean.
#
# This matters twice. It tells us which of the paper's parameters can have any effect, and it gives a solver that finds the true minimum. The proof takes four steps, and the rest of the page checks it on data.
#
# ## The derivation
#
# The symbols are those of {ref}`Table 2 <zhou-table2>`.
#
# **1. The classifiers coincide.** Hold $H$ fixed. The first two terms are then convex in $(W, b)$, and do not change if the classifiers swap places. The mean of several solutions of a convex problem
# is at least as good as they are, so we may average a solution over all those swaps. Some
# optimum therefore has the same weights $w_c = w$ for all $c$, and the second term becomes $\lambda C^2\lVert w\rVert^2/2$.
#
# **2. The latent space has one dimension.** Write $w = s\,u$, where $s$ is its length and $u$ its direction. The loss sees only the
# part of $H$ that lies along $u$. Dropping the rest of $H$ and of every $V_m$ leaves the loss unchanged, and can only lower the
# last two terms. So $V_m = v_mu^\top/s$ for a vector of weights $v_m$, and $H_i = t_iu/s$ for a number $t_i$. The norm $\lVert V_m\rVert_{2,1}$ becomes
# $\lVert v_m\rVert_1/s$.
#
# **3. Each subject's place has a formula.** Let $x_{im}$ be subject $i$'s features in modality $m$, so that $p_{im} = v_m^\top x_{im}$ is that modality's score. Let $f_i$ be the mean of the
# subject's $n_i$ scores, and let $\kappa = \beta/s^2$, which says how strongly the modalities must agree. That subject costs
#
# $$
# \begin{aligned}
# &C\big(1 - y_i(t_i + b)\big)_+^2 + \kappa n_i(t_i - f_i)^2 \\
# &+ \kappa\sum_m (p_{im} - f_i)^2 .
# \end{aligned}
# $$
#
# Call the mean score's shortfall $e_i = (1 - y_i(f_i + b))_+$. The best $t_i$ is then $f_i + y_ie_iC/(C + \kappa n_i)$.
#
# **4. What is left** is a convex problem in the weights $v$ and the bias $b$, inside a search over the one number $s$:
#
# $$
# \begin{aligned}
# F(s) = \frac{\lambda C^2s^2}{2} &+ \min_{v,\,b}\ \sum_i \frac{C\kappa n_i}{C + \kappa n_i}\,e_i^2 \\
# &+ \kappa\sum_{i,m}(p_{im} - f_i)^2 \\
# &+ \frac{\gamma}{s}\sum_m\lVert v_m\rVert_1 .
# \end{aligned}
# $$
#
# The three sums are an SVM's loss, a penalty on disagreement between the modalities, and a penalty that sets many weights to zero. Subject $i$'s score is $f_i + b$.
#
# The inner minimum never rises with $s$, which bounds the search at both ends.
# The solver scans $\log s$, refines each dip that it finds, and compares the best with the *null model*, which uses no features and is the limit $s \to 0$.
#
# ## The curve $F(s)$
#
# This page is about how well a solver minimises the objective, and not about new subjects, so it needs no cross-validation. We take each cohort's first task, with its gaps,
# and standardise the features as the estimators do.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for each cohort's first
seed = 0
missing = 0.5  # the share who lose the second modality, in a cohort without gaps
profile = "quick"
out = "build"

# %%
import numpy as np
import pandas as pd

from mlslib.evaluation import Experiment, with_gaps
from mlslib.grouping import column_positions
from mlslib.models.imls.latent import solver_data
from mlslib.models.views import Scaler, Target
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out)


def training_data(t, most=1000):
    t = t.take(np.sort(np.random.default_rng(seed).permutation(len(t))[:most]))
    X = t.X.to_numpy(dtype=float)
    views = Scaler.fit(X, column_positions(t.modalities, X.shape[1], list(t.X))).transform(X)
    y = np.where(t.is_labelled(t.tasks[0].positive), 1.0, -1.0)
    return solver_data(views, Target(y, np.ones(len(y))))


problems = {}
for each in chapter.cohorts:
    tasks = chapter.by_task([with_gaps(each.select(each.pair), missing)], "zhou", task)
    for t in [t for t in tasks if not Experiment(t, {}).obstacle][:1]:
        problems[t] = training_data(t)

# %%
from mlslib.plotting import panel
from mlslib.plotting.style import MUTED, log_ticks
from mlslib.solvers.imls.exact import ObjectiveProfile

h, C = 40, 40
named = "λ = {:g}, β = {:g}, γ = {:g}".format


def draw_curves(t, data):
    figure, ax = panel(f"The objective along s: {t.tasks[0].name}", t)
    lengths = np.geomspace(30, 1e-3, 60)
    for setting in [(0.1, 0.1, 1), (1, 1, 10), (1, 10, 100), (30, 30, 30)]:
        along = ObjectiveProfile(data, *setting, C)
        curve = pd.Series([along(np.log(s)).F / along.null_value for s in lengths], lengths)
        (line,) = ax.loglog(curve, label=named(*setting))
        ax.plot(curve.idxmin(), curve.min(), "o", color=line.get_color(), markersize=4)
    ax.axhline(1, color=MUTED, linewidth=0.8, linestyle=":")
    ax.set(xlabel="Classifier length s", ylabel="F(s) / null model", ylim=(None, 3))
    log_ticks(ax.xaxis, ax.yaxis)
    ax.legend()
    return figure


chapter.figure(
    "reduction-curves",
    [draw_curves(*item) for item in problems.items()],
    "F(s) with 40 classifiers. A dot marks each curve's lowest point. Where no part of a curve is "
    "below the dotted line, the model with no features wins.",
)

# %% [markdown]
# ## The published solver against the minimum
#
# Now that we know the true minimum, we can see how near the published solver (the ALM) comes to it. Its penalty $\mu$ grows at every iteration, which makes its steps ever smaller, so it can come to rest too early. We run it from three random starts, at
# settings across the ranges that the paper recommends.
#
# The table's last two columns look for the diversity that the model is meant to
# have. One is the lowest correlation between the outputs of any two of the forty classifiers, and 1 means that they are all alike. The other is the share of $H$ that lies along a single direction.

# %%
from mlslib.evaluation.prose import provenance
from mlslib.solvers import solve_imls_alm, solve_imls_exact

SETTINGS = [(0.01, 0.01, 1), (0.01, 0.1, 1), (0.1, 0.1, 1), (0.1, 1, 10), (1, 1, 10), (1, 10, 10)]


def measure(data, setting):
    minimum = solve_imls_exact(data, *setting, h, C).objective
    runs = [solve_imls_alm(data, *setting, h, C, seed=start) for start in range(3)]
    energies = [np.linalg.svd(run.H, compute_uv=False) ** 2 for run in runs]
    return {
        "Minimum": minimum,
        "ALM above it, best (%)": 100 * min(run.objective / minimum - 1 for run in runs),
        "Worst (%)": 100 * max(run.objective / minimum - 1 for run in runs),
        "Classifiers' correlation": min(np.corrcoef((run.H @ run.W).T).min() for run in runs),
        "H's first direction (%)": 100 * min(energy[0] / energy.sum() for energy in energies),
    }


gaps = {}
for k, (t, data) in enumerate(problems.items(), 1):
    gaps[t] = pd.DataFrame({named(*setting): measure(data, setting) for setting in SETTINGS}).T
    caption = f"{t.tasks[0].name}, {provenance(t)}: C = h = 40, three random starts."
    chapter.table(f"reduction-gaps-{k}", gaps[t].rename_axis("Setting"), caption)

# %% [markdown]
# The paper does not say how $\mu$ should grow, so these gaps belong to our choice as much as to the algorithm. If $\mu$ is held fixed instead, the steps do not shrink, and the same
# algorithm can go on towards the minimum. The value matters, though: if it is too small, the objective wanders and never settles. The figure tries two values.


# %%
def draw_progress(t, data, setting):
    figure, ax = panel(f"The ALM's progress: {t.tasks[0].name}", t)
    minimum = solve_imls_exact(data, *setting, h, C).objective
    fixed = {"tol": 0.0, "max_iter": 600, "growth": 1.0}
    runs = {
        "μ grows by 1.1": solve_imls_alm(data, *setting, h, C),
        "μ fixed at 1": solve_imls_alm(data, *setting, h, C, mu=1.0, **fixed),
        "μ fixed at 3": solve_imls_alm(data, *setting, h, C, mu=3.0, **fixed),
    }
    for label, run in runs.items():
        excess = run.convergence.history / minimum - 1
        ax.loglog(np.arange(len(excess)) + 1, excess, "s-", markevery=[-1], ms=4, label=label)
    ax.set(xlabel="Iteration", ylabel="Objective / minimum − 1")
    log_ticks(ax.xaxis, ax.yaxis)
    ax.legend()
    return figure


chapter.figure(
    "reduction-progress",
    [draw_progress(t, data, SETTINGS[2]) for t, data in problems.items()],
    f"The objective at each iteration, at {named(*SETTINGS[2])}. A square marks where a run ends.",
)

# %% [markdown]
# ## Five parameters are two
#
# The paper tunes $\lambda$, $\beta$, $\gamma$, $h$ and $C$. The latent size $h$ does not appear in $F$ at all. And if we write $F/C$ in terms of $\kappa/C$ in place of $s$, the other four appear only as
# $\lambda\beta$ and $\lambda\gamma^2/C$. Settings that agree in those two numbers give the same model, so much of the published grid repeats itself. The table shows four
# settings that look very different and give the same weights.

# %%
from itertools import product

exponents, sizes = range(-6, 4), range(10, 81, 10)
grid = list(product(exponents, exponents, exponents, sizes, sizes))
distinct = {(lam + beta, lam + 2 * gamma, size) for lam, beta, gamma, _, size in grid}
chapter.say(f"The published grid of {len(grid):,} settings holds {len(distinct):,} problems.")

same = [(1, 1, 10, 10, 10), (1, 1, 10, 80, 10), (1, 1, 20, 10, 40), (100, 0.01, 1, 10, 10)]
for t, data in list(problems.items())[:1]:
    fits = [solve_imls_exact(data, *setting) for setting in same]
    weights = np.array([fit.V @ fit.W.mean(axis=1) for fit in fits])
    table = pd.DataFrame(same, columns=["λ", "β", "γ", "h", "C"]).set_index("λ")
    table["Features kept"] = np.count_nonzero(weights, axis=1)
    table["Largest change in a weight"] = np.abs(weights - weights[0]).max(axis=1)
    chapter.table("reduction-equivalent", table, f"One problem, four ways ({provenance(t)}).")

# %% [markdown]
# With one modality, the inner problem is an ordinary linear SVM with an $\ell_1$ penalty, so scikit-learn can check it.

# %%
from sklearn.svm import LinearSVC

from mlslib.solvers import IMLSData
from mlslib.solvers.imls.path import ReducedProblem

for data in list(problems.values())[:1]:
    has = data.observed[:, 0]
    X, y = data.X[has, data.spans[0]], data.y[has]
    bounds, ones = np.array([0, X.shape[1]]), np.ones(len(y))
    problem = ReducedProblem(IMLSData(X, ones[:, None] > 0, bounds, y, ones))
    alpha = 0.2 * problem.alpha_max(1.0)
    svc = LinearSVC(penalty="l1", C=0.5 / alpha, intercept_scaling=1e4, tol=1e-8, max_iter=10_000)
    theirs = svc.set_params(random_state=0).fit(X, y).coef_[0]
    distance = np.abs(problem.path(1.0, [alpha]).coef[0] - theirs).max()
    chapter.say(f"Our weights and LinearSVC's differ by at most {distance:.0e}.")

# %% [markdown]
# ## Tuning along the path
#
# The reduction also makes tuning cheap. `IMLSCV` fixes $C = s = 1$, which leaves the agreement $\kappa$ and the weight $\alpha$ of the sparsity penalty. For each of a few values of $\kappa$, it starts
# with an $\alpha$ so large that no feature is used, and lowers it step by step. Each solution is a good start for the next, so this whole *path* costs little more than one fit.
#
# Each point of the path is a stationary point of the {ref}`paper's objective <imls-objective>`, that is, one where the objective has no slope. It belongs to
# $\beta = \kappa$, $\gamma = \alpha$ and
#
# $$
# \begin{aligned}
# \lambda = {}& 2\kappa\sum_i \frac{n_ie_i^2}{(1 + \kappa n_i)^2} \\
# &+ 2\kappa\sum_{i,m}(p_{im} - f_i)^2 + \alpha\lVert v\rVert_1 ,
# \end{aligned}
# $$
#
# though it is not always the lowest such point. A fitted model's `paper_params_` reports those values.
#
# As $\kappa \to 0$, a subject inside the margin costs what they would if each modality had its own SVM. No setting asks for less agreement than that. So the family runs from separate
# models whose scores are averaged (*late fusion*) to full agreement, and it never includes one SVM on all the features side by side.

# %% tags=["answer"]
chapter.answer(
    "It is one sparse linear SVM whose modalities are pushed to agree. The latent space has one "
    "dimension, and the classifiers are identical.",
    *(
        f"On the {t.name} cohort, the published solver, with our choice of its step sizes, stops "
        f"{found['ALM above it, best (%)'].min():.1f}% to {found['Worst (%)'].max():.1f}% above the "
        f"minimum, over {len(found)} settings."
        for t, found in gaps.items()
    ),
)
