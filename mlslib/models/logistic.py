"""The penalty of scikit-learn's logistic regression, which version 1.10 renamed."""

from sklearn.linear_model import LogisticRegression


def cost(C: float) -> dict[str, float]:
    """The setting that minimises ½‖w‖² + C Σ loss: ``LogisticRegression(**cost(0.1))``."""
    return {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}
