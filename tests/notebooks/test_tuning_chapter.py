"""The chapter on tuning words its answer from the stored results."""

from mlslib.publish import Chapter


def test_the_answer_withdraws_its_findings_when_the_results_turn(read, monkeypatch):
    fair = read("beyond_tuning", []).answer
    assert "costs no method" in fair and "no difference to speak of" in fair
    stored = Chapter.stored

    def turned(chapter, name):
        rows = stored(chapter, name)
        rows.loc[rows["method"].isin(["EM (defaults)", "hLRR (wide)"]), "AUC"] += 0.1
        return rows

    monkeypatch.setattr(Chapter, "stored", turned)
    unfair = read("beyond_tuning", []).answer
    assert "costs no method" not in unfair and "no difference to speak of" not in unfair
    assert "EM at −" in unfair and "EM at" not in fair
