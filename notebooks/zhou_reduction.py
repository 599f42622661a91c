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

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import prose
from mlslib.evaluation import zhou_reduction as reduction
from mlslib.publish.chapter import Chapter
from mlslib.report import zhou_figures

chapter = Chapter(cohort, profile, out)
tasks = reduction.example_tasks(chapter.cohorts)
data = {task: reduction.training_data(task) for task in tasks}
gaps = {task: reduction.solver_gaps(data[task]) for task in tasks}
chapter.answer(
    "It is one sparse linear SVM whose modalities are pushed to agree. The latent space has one dimension, and the classifiers are identical.",
    *(
        f"On {task.name}, the published solver stops {prose.percent(found['least excess'].min())} to "
        f"{prose.percent(found['most excess'].max())} above the minimum, over {len(found)} settings."
        for task, found in gaps.items()
    ),
)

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

# %%
chapter.figure(
    "reduction-curves",
    [
        zhou_figures.curves_figure(
            task,
            {
                reduction.describe(s): reduction.objective_curve(data[task], s)
                for s in reduction.CURVES
            },
        )
        for task in tasks
    ],
    "F(s) with C = 40. A dot marks each curve's lowest point. Where no part of a curve is below the dotted line, the null model wins.",
)

# %% [markdown]
# ## The published solver against the minimum
#
# The ALM meets its constraints, but a growing $\mu$ can freeze it short of the minimum. The last two
# columns look for the diversity that the model is meant to have: the lowest correlation between any two of
# the forty classifiers' outputs, and the share of $H$ that lies along one direction.

# %%
for k, (task, found) in enumerate(gaps.items(), 1):
    chapter.table(
        f"reduction-gaps-{k}",
        zhou_figures.gaps_table(found),
        f"{task.tasks[0].name}, {prose.provenance(task)}: C = h = 40, three random starts.",
    )
setting = reduction.SETTINGS[2]
chapter.figure(
    "reduction-progress",
    [
        zhou_figures.histories_figure(task, reduction.alm_histories(data[task], setting))
        for task in tasks
    ],
    f"The objective at each iteration, at {reduction.describe(setting)}. A square marks where the run ends.",
)

# %% [markdown]
# ## Five parameters are two
#
# Substituting $s^2 = \beta/(C\kappa')$ and dividing by $C$ leaves only $\lambda\beta$ and $\lambda\gamma^2/C$
# to shape the predictor. The size of the latent space does not appear.

# %%
published, distinct = reduction.published_grid()
chapter.say(
    f"The published grid of {published:,} settings therefore holds {distinct:,} distinct problems."
)
for task in tasks[:1]:
    chapter.table(
        "reduction-equivalent",
        reduction.equivalent_settings(data[task]).set_index("λ"),
        f"Four settings that are one problem ({prose.provenance(task)}).",
    )
    chapter.say(
        "With one modality, the inner problem is scikit-learn's LinearSVC with an ℓ1 penalty. Here their weights "
        f"differ by at most {reduction.distance_from_linear_svc(data[task]):.0e}."
    )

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
