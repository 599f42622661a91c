"""The model file: a line with the format and a checksum, then one MessagePack document."""

import hashlib
import re
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from sklearn.utils.validation import check_is_fitted

from mlslib import __version__
from mlslib._common import InputError, atomic, listing
from mlslib.models.steps import steps_of
from mlslib.saved.codec import UnknownRecord, decode, encode
from mlslib.saved.soundness import check_model

FORMAT = 2
MAGIC = b"mlslib model "
# hLRR takes about 10 MB for each full-sized group, and has 28 groups with 20 modalities.
MOST_BYTES = 2_000_000_000
_FIRST_LINE = re.compile(MAGIC + rb"([1-9]\d{0,8}) (.*)", re.DOTALL)


def save_model(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted model to one file, which appears only once it is complete.

    Parameters
    ----------
    model : estimator or Predictor
        A fitted ``FusionClassifier``, ``IMLSCV``, ``IMLS``, ``CMLS``, ``HLRR``, ``HLRRCV``,
        ``Zero`` or ``KNN``, also inside ``Tuned`` or ``adjusted``. hLRR and KNN models contain
        their training rows, and so does the file.
    path : str or path
        The file to write. One that exists is replaced.

    Raises
    ------
    InputError
        When the model holds anything that the format does not list.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from mlslib import IMLS, load_cohort, save_model
    >>> cohort = load_cohort("craig-schapiro")
    >>> with TemporaryDirectory() as folder:
    ...     save_model(IMLS(cohort.modalities).fit(cohort.X, cohort.y), f"{folder}/model.mlslib")
    """
    document = {"written_by": __version__, **encode(model)}
    check_is_fitted(steps_of(model)[1])
    body = msgspec.msgpack.encode(document)
    check_model(decode(msgspec.msgpack.decode(body)))  # never write what could not be read
    first_line = b"%s%d %s" % (MAGIC, FORMAT, _checksum(body))
    _refuse_large("The model", len(first_line) + len(body))
    with atomic(Path(path)) as scratch, scratch.open("wb") as file:
        file.writelines([first_line, body])


def load_model(path: str | PathLike[str]) -> Any:
    """Read what ``save_model`` or ``mlslib fit`` wrote. Nothing in the file is run.

    Parameters
    ----------
    path : str or path
        A model file of this or any earlier release.

    Returns
    -------
    estimator or Predictor
        What was saved. ``mlslib fit`` saves a ``Predictor``.

    Raises
    ------
    InputError
        When the file is no model, is damaged or too large, or needs a newer mlslib.

    Examples
    --------
    >>> from mlslib import IMLS, load_cohort, load_model, save_model
    >>> from tempfile import TemporaryDirectory
    >>> cohort = load_cohort("craig-schapiro")
    >>> with TemporaryDirectory() as folder:
    ...     save_model(IMLS(cohort.modalities).fit(cohort.X, cohort.y), f"{folder}/model.mlslib")
    ...     load_model(f"{folder}/model.mlslib").classes_.tolist()
    ['Control', 'Impaired']
    """
    body = _verified_body(Path(path))
    try:
        model = decode(msgspec.msgpack.decode(body))
        check_model(model)
    except UnknownRecord as error:
        kind = listing([str(error)[:40]])
        raise InputError(f"{path} holds the record {kind}, which needs a newer mlslib.") from None
    except Exception as error:  # a wrong field can fail in any way, and all mean the same
        raise InputError(f"{path} is damaged: its contents do not form a model.") from error
    return model


def _verified_body(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a model file.")
        with path.open("rb") as file:
            header = _FIRST_LINE.fullmatch(file.readline(200))
            if header is None:
                raise InputError(f"{path} is not an mlslib model, or its first line is damaged.")
            if int(header[1]) > FORMAT:
                raise InputError(
                    f"{path} has format {int(header[1])}, which needs a newer mlslib; "
                    f"mlslib {__version__} reads up to format {FORMAT}."
                )
            _refuse_large(str(path), path.stat().st_size)
            body = file.read()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if header[2] != _checksum(body):
        raise InputError(f"{path} is damaged or incomplete: its checksum is wrong. Copy it again.")
    return body


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode() + b"\n"


def _refuse_large(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name} is too large: {size:,} bytes; the limit is {MOST_BYTES:,}.")
