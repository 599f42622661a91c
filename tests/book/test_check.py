from dataclasses import replace

from click.testing import CliRunner

from mlslib.cli import main
from mlslib.publish import summary
from mlslib.publish.summary import Summary


def test_check_fails_when_one_result_has_moved(html, monkeypatch):
    stored = Summary.reference

    def moved(summary):
        reference = stored(summary)
        metrics = reference.metrics.copy()
        metrics.loc[metrics["method"].eq("hLRR").idxmax(), "AUC"] -= 0.05
        return replace(reference, metrics=metrics)

    monkeypatch.setattr(Summary, "reference", moved)
    run = CliRunner().invoke(main, ["reproduce", "--check", "--out", html.parent])
    assert run.exit_code == 1
    assert "drifted from the reference" in run.output and "hLRR" in run.output


def test_check_fails_when_a_verdict_has_changed(html, monkeypatch):
    stored = Summary.reference

    def changed(summary):
        reference = stored(summary)
        return replace(reference, verdicts=reference.verdicts.replace("holds", "reversed"))

    monkeypatch.setattr(Summary, "reference", changed)
    run = CliRunner().invoke(main, ["reproduce", "--check", "--out", html.parent])
    assert run.exit_code == 1 and "Verdicts differ" in run.output


def test_check_refuses_a_default_cohort_that_has_no_reference(tmp_path, monkeypatch):
    stored = summary.data_digest
    monkeypatch.setattr(summary, "data_digest", lambda c: "other" if not c.simulated else stored(c))
    run = CliRunner().invoke(main, ["reproduce", "--check", "--out", tmp_path])
    assert (
        run.exit_code == 1 and "no quick reference for the data of 'craig-schapiro'" in run.output
    )
