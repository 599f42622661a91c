"""The format is a promise to everyone who has saved a model."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

from mlslib.saved.file import load_model
from mlslib.saved.records import BY_CLASS, BY_NAME, RECORDS

FILES = sorted(Path(__file__).parent.glob("format*/*.model"))
DATACLASSES = [kind for kind in BY_CLASS if is_dataclass(kind) and not hasattr(kind, "get_params")]


def records_in(node):
    """The name and the fields of every record in a document."""
    if isinstance(node, dict) and "record" in node:
        yield node["record"][0], tuple(node["record"][1])
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from records_in(child)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_stored_file_predicts_what_it_did_when_it_was_written(path):
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
    X, model = pd.DataFrame(**expected.pop("X")), load_model(path)
    assert model.predict(X).tolist() == expected.pop("predict")
    assert np.ptp(expected["decision_function"], axis=0).min() > 0.01
    if tests := expected.pop("next_test", None):
        wanted = pd.DataFrame(tests, columns=["next_test", "next_test_chance"])
        found = model.next_test(X)
        assert found["next_test"].fillna("").tolist() == wanted["next_test"].fillna("").tolist()
        np.testing.assert_allclose(found["next_test_chance"], wanted["next_test_chance"], atol=2e-3)
    for method, values in expected.items():
        np.testing.assert_allclose(getattr(model, method)(X), values, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("kind", DATACLASSES, ids=lambda kind: kind.__name__)
def test_a_saved_type_has_exactly_the_fields_that_are_stored(kind):
    assert {field.name for field in fields(kind)} == set(BY_CLASS[kind].fields), (
        "Saved models hold this type. The top of mlslib/saved/records.py says how to change it."
    )


def test_every_record_is_in_a_committed_file_with_the_same_fields():
    documents = [msgspec.msgpack.decode(path.read_bytes().split(b"\n", 1)[1]) for path in FILES]
    assert len(BY_NAME) == len(RECORDS)
    assert set(records_in(documents)) == {(record.name, record.fields) for record in RECORDS}


def test_no_file_names_a_module():
    assert not [path.name for path in FILES if b"mlslib." in path.read_bytes()]
