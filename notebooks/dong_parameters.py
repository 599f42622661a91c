# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # hLRR's parameters
#
# **Is hLRR insensitive to $\lambda$, $\beta$ and $\gamma$ between 0.1 and 10?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import hlrr_experiments as hlrr
from mlslib.evaluation import prose
from mlslib.publish.chapter import Chapter
from mlslib.report import hlrr_figures, hlrr_findings

chapter = Chapter(cohort, profile, out)
results = chapter.results(hlrr.parameters)
chapter.answer(*hlrr_findings.sensitivity(results))
defaults = prose.join(f"{hlrr.SYMBOLS[name]} = {value:g}" for name, value in hlrr.CENTRE.items())
folds = chapter.profile.sweep_folds
reach = (
    "one outer fold, so there are no intervals"
    if folds == 1
    else f"{folds} outer folds, with 95% intervals"
)
chapter.say(
    f"One parameter varies while the others keep their defaults, {defaults}. The SVMs' cost is tuned at every point. "
    f"The curves use {reach}."
)


def show(label, name):
    caption = f"Held-out accuracy and AUC against {hlrr.SYMBOLS[name]}, on {reach}. The paper's range is shaded, and the default is dotted."
    chapter.figure(label, [hlrr_figures.sweep_figure(r, name) for r in results], caption)


# %% [markdown]
# The paper does not say how it scales the features, and scaling them by $c$ is the same as multiplying
# $\gamma$ by $c$. So our $\gamma$ axis may be shifted from the paper's, and the useful range of $\lambda$ moves with it.
#
# (dong-fig3)=
# ## Figure 3: sparsity, $\lambda$
#
# Once $\lambda$ outweighs $\gamma$, it is cheaper to call a subject error than to represent them, and $Z = 0$. A
# group's SVM then knows only its class sizes. AUC can still differ from 50%, because who has which
# modality can depend on the diagnosis.

# %%
show("dong-fig3", "lam")

# %% [markdown]
# (dong-fig4)=
# ## Figure 4: the hypergraph, $\beta$
#
# This term does two things. It draws neighbours' codes together, and, being quadratic, it spreads each
# code over many subjects instead of letting a subject represent themselves.

# %%
show("dong-fig4", "beta")

# %% [markdown]
# (dong-fig5)=
# ## Figure 5: the error, $\gamma$
#
# A small $\gamma$ makes everything error and $Z = 0$. A large one forbids error, so $Z$ must reproduce the noise
# as well, and in a wide group it moves towards the identity.

# %%
show("dong-fig5", "gamma")
chapter.table(
    "dong-parameter-ranges",
    hlrr_findings.sensitivity_table(results),
    "The value with the best AUC, which is partly luck, and the points of AUC between the best and the worst of 0.1, 1 and 10.",
)

# %% [markdown]
# ## The claims

# %%
chapter.claims("dong_parameters")
