from dataclasses import replace

from click.testing import CliRunner

from mlslib.cli import main
from mlslib.publish.summary import Summary


def test_check_fails_when_one_result_has_moved(html, monkeypatch):
    stored = Summary.reference

    def moved(profile, cohorts):
        reference = stored(profile, cohorts)
        metrics = reference.metrics.copy()
        metrics.loc[metrics["method"].eq("hLRR").idxmax(), "AUC"] -= 0.05
        return replace(reference, metrics=metrics)

    monkeypatch.setattr(Summary, "reference", moved)
    run = CliRunner().invoke(main, ["reproduce", "--check", "--out", html.parent])
    assert run.exit_code == 1
    assert "drifted from the reference" in run.output and "hLRR" in run.output
