import hashlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlslib._common import InputError
from mlslib.baselines.knn import KNN
from mlslib.baselines.pca import PCA
from mlslib.baselines.zero import Zero
from mlslib.models.fusion.estimator import FusionClassifier
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.imls.cv import IMLSCV
from mlslib.models.imls.estimator import CMLS, IMLS
from mlslib.models.tuning import Tuned
from mlslib.saved.codec import decode, encode
from mlslib.saved.file import MOST_BYTES, load_model, save_model

FORMAT_1 = Path(__file__).parent / "format1"
MODELS = {
    "fusion": lambda m: FusionClassifier(m, cv=2),
    "imls-cv": lambda m: IMLSCV(m, n_alphas=3, cv=2),
    "imls": lambda m: IMLS(m, gamma=1.0),
    "cmls": lambda m: CMLS(m, gamma=1.0),
    "hlrr": lambda m: HLRR(m),
    "hlrr-cv": lambda m: HLRRCV(m, betas=(1.0,), gammas=(3.0,), cv=2),
    "zero": Zero,
    "knn": KNN,
    "tuned": lambda m: Tuned(KNN(m), {"n_neighbors": range(1, 3)}, cv=2),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


def refusal(path):
    with pytest.raises(InputError) as caught:
        load_model(path)
    assert "\n" not in str(caught.value) and path.name in str(caught.value)
    return str(caught.value)


def edited(folder, name, edit):
    """A committed file, changed and then given the right checksum."""
    document = msgspec.msgpack.decode((FORMAT_1 / f"{name}.model").read_bytes().split(b"\n", 1)[1])
    edit(document)
    body = msgspec.msgpack.encode(document)
    first_line = f"mlslib model 1 {hashlib.sha256(body).hexdigest()}\n"
    (folder / "edited").write_bytes(first_line.encode() + body)
    return folder / "edited"


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_is_the_saved_one(name, n_classes, make_data, tmp_path):
    X, y, modalities = make_data(50, (3, 2), 0 if name == "cmls" else 0.3, n_classes=n_classes)
    y = np.array(["é", "=b", "c"])[y]
    model = MODELS[name](modalities).fit(X[:36], y[:36])
    save_model(model, tmp_path / "first")
    loaded = load_model(tmp_path / "first")
    assert type(loaded) is type(model)
    assert np.array_equal(loaded.decision_function(X), model.decision_function(X))
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert getattr(loaded, "best_params_", None) == getattr(model, "best_params_", None)
    save_model(loaded, tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_the_same_fit_gives_the_same_file(make_data, tmp_path):
    X, y, modalities = make_data(30, (3, 2))
    for name in "ab":
        save_model(MODELS["hlrr-cv"](modalities).fit(X, y), tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_new_process_gives_the_same_scores(make_data, tmp_path):
    X, y, modalities = make_data(30, (3, 2))
    model = FusionClassifier(modalities, cv=2).fit(X, y)
    save_model(model, tmp_path / "model")
    np.save(tmp_path / "X.npy", X)
    script = (
        "import numpy as np; from mlslib.saved import load_model;"
        "np.save('found', load_model('model').predict_proba(np.load('X.npy')))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert np.array_equal(np.load(tmp_path / "found.npy"), model.predict_proba(X))


def test_a_loaded_model_explains_itself_and_can_be_fitted_again(make_data, tmp_path):
    X, y, _ = make_data(widths=(3, 2))
    X = pd.DataFrame(X, columns=list("abcde"))
    model = IMLSCV({"one": X.columns[:3], "two": np.array(["d", "e"])}, n_alphas=3).fit(X, y)
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert loaded.weights_.equals(model.weights_)
    assert clone(loaded).fit(X, y).weights_.equals(model.weights_)


def test_a_splitter_is_left_out_with_a_warning(make_data, tmp_path):
    X, y, modalities = make_data()
    model = IMLSCV(modalities, n_alphas=3, cv=StratifiedKFold(2)).fit(X, y)
    with pytest.warns(UserWarning, match="cv=StratifiedKFold"):
        save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert np.array_equal(loaded.decision_function(X), model.decision_function(X))


def test_what_cannot_be_saved_leaves_the_earlier_file(make_data, tmp_path, monkeypatch):
    X, y, modalities = make_data(missing=0)
    path = tmp_path / "model"
    path.write_text("earlier")
    with pytest.raises(InputError, match="cannot hold PCA.*IMLSCV"):
        save_model(PCA(modalities).fit(X, y), path)
    with pytest.raises(InputError, match="only pipeline"):
        save_model(make_pipeline(StandardScaler(), Zero()).fit(X, y), path)
    with pytest.raises(NotFittedError):
        save_model(Zero(), path)

    def full_disk(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_model(Zero().fit(X, y), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@given(st.data())
def test_any_changed_byte_or_cut_is_one_line(folder, data):
    content = bytearray((FORMAT_1 / "predictor.model").read_bytes())
    at = data.draw(st.integers(0, 90) | st.integers(0, len(content) - 1))
    (folder / "cut").write_bytes(content[:at])
    content[at] ^= data.draw(st.integers(1, 255))
    (folder / "changed").write_bytes(content)
    for name in ("cut", "changed"):
        refusal(folder / name)


def test_other_files_are_refused_and_never_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "pickled").write_bytes(pickle.dumps(MakesFolder()))
    assert "not an mlslib model" in refusal(tmp_path / "pickled")
    assert not (tmp_path / "ran").exists()
    assert "not a model file" in refusal(tmp_path)
    assert "cannot be read" in refusal(tmp_path / "absent")


def test_a_newer_format_or_record_asks_for_a_newer_release(tmp_path):
    (tmp_path / "newer").write_bytes(b"mlslib model 3 anything at all\n")
    assert "format 3, which needs a newer mlslib" in refusal(tmp_path / "newer")
    path = edited(tmp_path, "zero", lambda d: d.update(model={"record": ["pathlib.Path", {}]}))
    assert "'pathlib.Path', which needs a newer mlslib" in refusal(path)


def test_an_absurd_size_is_refused_unread(tmp_path):
    (tmp_path / "huge").write_bytes((FORMAT_1 / "zero.model").read_bytes())
    os.truncate(tmp_path / "huge", MOST_BYTES + 1)
    assert "too large" in refusal(tmp_path / "huge")


@pytest.mark.parametrize(
    "edit",
    [
        lambda d: d["arrays"][0].update(shape=[10**15]),
        lambda d: d["arrays"][0].update(dtype="|O"),
        lambda d: d["arrays"][-1].update(shape=[1], data=bytes(8)),
        lambda d: d["arrays"].pop(),
        lambda d: d.update(model=[1, 2]),
        lambda d: d["model"]["record"][1]["fitted"]["map"].append(["predict", 1]),
        lambda d: d["model"]["record"][1]["fitted"]["map"].append(["n_features_in_", 10**12]),
    ],
)
def test_contents_that_form_no_model_are_refused(edit, tmp_path):
    assert isinstance(load_model(edited(tmp_path, "zero", lambda _: None)), Zero)
    assert "do not form a model" in refusal(edited(tmp_path, "zero", edit))


@pytest.mark.parametrize("column, value", [(0, 10**6), (1, 10**6), (1, 0), (1, 2)])
def test_a_tree_with_a_wrong_link_is_refused(column, value, tmp_path):
    def edit(document):
        packed = next(
            a for a in document["arrays"] if a["dtype"] == "<i4" and a["shape"][1:] == [2]
        )
        links = np.frombuffer(packed["data"], "<i4").reshape(-1, 2).copy()
        links[np.argmax(links[:, 0] >= 0), column] = value
        packed["data"] = links.tobytes()

    assert "do not form a model" in refusal(edited(tmp_path, "fusion", edit))


PLAIN = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text()
KEYS = st.sampled_from(["record", "array", "map", 1])


def through_file(value):
    return decode(msgspec.msgpack.decode(msgspec.msgpack.encode(encode(value))))


@given(
    st.recursive(
        PLAIN, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(KEYS, inner)
    )
)
def test_plain_values_keep_their_types(value):
    assert repr(through_file(value)) == repr(value)


@given(
    arrays.arrays(
        arrays.integer_dtypes() | arrays.floating_dtypes(sizes=(32, 64)) | arrays.boolean_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_keep_their_values_and_stay_shared(array):
    first, again, transposed = through_file([array, array, array.T])
    assert first is again and first.dtype == array.dtype.newbyteorder("=")
    assert first.shape == array.shape
    np.testing.assert_array_equal(first, array)
    np.testing.assert_array_equal(transposed, array.T)
