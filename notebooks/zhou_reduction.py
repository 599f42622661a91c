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
# ## The derivation
#
# Start from {eq}`imls`.
#
# **1. The classifiers coincide.** For fixed $H$, the first two terms are convex in $(W, b)$ and unchanged by
# permuting the classifiers. Averaging over all permutations therefore never raises them, so some
# optimum has $w_c = w$ for all $c$. The penalty becomes $\lambda C^2\lVert w\rVert^2/2$.
#
# **2. The latent space has rank one.** Write $w = s\,u$ with $\lVert u\rVert = 1$. The hinge sees only the
# part of $H$ along $u$. Projecting $H$ and every $V_m$ on $u$ leaves it unchanged, and can only lower the
# last two terms. So $V_m = v_mu^\top/s$ and $h_i = t_iu/s$, and $\lVert V_m\rVert_{2,1}$ is
# $\lVert v_m\rVert_1/s$.
#
# **3. The latent coordinate has a closed form.** Let $p_{im} = v_m^\top x_{im}$, let $f_i$ be its mean over the
# $n_i$ modalities of subject $i$, and let $\kappa = \beta/s^2$. That subject costs
#
# $$
# \begin{aligned}
# &C\big(1 - y_i(t_i + b)\big)_+^2 + \kappa n_i(t_i - f_i)^2 \\
# &+ \kappa\sum_m (p_{im} - f_i)^2 .
# \end{aligned}
# $$
#
# With $e_i = (1 - y_i(f_i + b))_+$, the best $t_i$ is $f_i + y_ie_iC/(C + \kappa n_i)$.
#
# **4. What is left** is a convex problem inside a search over one number:
#
# $$
# \begin{aligned}
# F(s) = \frac{\lambda C^2s^2}{2} &+ \min_{v,\,b}\ \sum_i \frac{C\kappa n_i}{C + \kappa n_i}\,e_i^2 \\
# &+ \kappa\sum_{i,m}(p_{im} - f_i)^2 \\
# &+ \frac{\gamma}{s}\sum_m\lVert v_m\rVert_1 .
# \end{aligned}
# $$
#
# The prediction is $f + b$. The minimum over $v$ and $b$ never rises with $s$, which bounds the search at both ends:
# the solver scans $\log s$, refines each local minimum, and compares the best with the null model at
# $s \to 0$.
#
# ## The curve $F(s)$
#
# Everything on this page concerns training fits, so it needs no folds. We take each cohort's first task with its gaps,
# and standardise it as the estimators do.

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
# The ALM meets its constraints, but a growing $\mu$ can freeze it short of the minimum. We run it from three random starts, at
# settings across the ranges that the paper recommends. The last two columns look for the diversity that the model is meant to
# have: the lowest correlation between any two of the forty classifiers' outputs, and the share of $H$ that lies along one direction.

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
# Holding $\mu$ fixed lets the same algorithm go on towards the minimum.


# %%
def draw_progress(t, data, setting):
    figure, ax = panel(f"The ALM's progress: {t.tasks[0].name}", t)
    minimum = solve_imls_exact(data, *setting, h, C).objective
    runs = {
        "μ grows by 1.1": solve_imls_alm(data, *setting, h, C),
        "μ fixed at 1": solve_imls_alm(data, *setting, h, C, tol=0.0, max_iter=600, growth=1.0),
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
# Substituting $s^2 = \beta/(C\kappa')$ and dividing by $C$ leaves only $\lambda\beta$ and $\lambda\gamma^2/C$
# to shape the predictor. The size of the latent space does not appear. So much of the published grid repeats itself, and four
# settings that look very different give the same weights.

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
# `IMLSCV` fixes $C = s = 1$, and for a few values of $\kappa$ walks the $\ell_1$ weight $\alpha$ down from the value
# that zeroes $v$, starting each point from the last. Each point is a stationary point of {eq}`imls` for
# $\beta = \kappa$, $\gamma = \alpha$ and
#
# $$
# \begin{aligned}
# \lambda = {}& 2\kappa\sum_i \frac{n_ie_i^2}{(1 + \kappa n_i)^2} \\
# &+ 2\kappa\sum_{i,m}(p_{im} - f_i)^2 + \alpha\lVert v\rVert_1 ,
# \end{aligned}
# $$
#
# though not always its global minimum. `paper_params_` reports those values.
#
# As $\kappa \to 0$, the loss becomes that of one SVM for each modality, averaged, wherever the hinge is
# active. Agreement never weighs less than that, so the family runs from late fusion to full agreement, and
# cannot reach plain concatenation.

# %% tags=["answer"]
chapter.answer(
    "It is one sparse linear SVM whose modalities are pushed to agree. The latent space has one "
    "dimension, and the classifiers are identical.",
    *(
        f"On {t.name}, the published solver with our schedule stops "
        f"{found['ALM above it, best (%)'].min():.1f}% to {found['Worst (%)'].max():.1f}% above the "
        f"minimum, over {len(found)} settings."
        for t, found in gaps.items()
    ),
)
