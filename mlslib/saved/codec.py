"""Between a model and a document of plain values: numbers, text, lists and tagged maps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError
from mlslib.saved.records import BY_CLASS, BY_NAME, SAVED_ESTIMATORS

_PLAIN = (type(None), bool, int, float, str)
# Little-endian numbers only: an array of objects would need pickle.
_DTYPES = ("|b1", "|i1", "<i2", "<i4", "<i8", "|u1", "<u2", "<u4", "<u8", "<f4", "<f8")


class UnknownRecord(Exception):
    """The document holds a record type that this release does not list."""


def encode(model: Any) -> dict[str, Any]:
    """The document for a model. An array that several records share is stored once."""
    arrays: dict[int, tuple[int, Array]] = {}
    tree = _encode(model, arrays)
    return {"model": tree, "arrays": [_pack(array) for _, array in arrays.values()]}


def decode(document: Mapping[str, Any]) -> Any:
    """The model in a document. Only the types in the table of records can be built."""
    return _decode(document["model"], [_unpack(**packed) for packed in document["arrays"]])


def _encode(value: Any, arrays: dict[int, tuple[int, Array]]) -> Any:
    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays) for item in items]

    if isinstance(value, np.generic):
        return _encode(value.item(), arrays)
    if type(value) in _PLAIN:
        return value
    if record := BY_CLASS.get(type(value)):
        fields = record.take_apart(value)
        return {"record": [record.name, dict(zip(fields, each(fields.values()), strict=True))]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU" and value.ndim == 1:
        return {"labels": each(value)}
    if isinstance(value, np.ndarray) and value.dtype.newbyteorder("<").str in _DTYPES:
        return {"array": arrays.setdefault(id(value), (len(arrays), value))[0]}
    if isinstance(value, list | range | pd.Index):
        return each(value)
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, Mapping):
        return {"map": [each(pair) for pair in value.items()]}
    raise InputError(
        f"A model file cannot hold {type(value).__name__}. "
        f"The estimators that can be saved are {', '.join(SAVED_ESTIMATORS)}."
    )


def _decode(node: Any, arrays: list[Array]) -> Any:
    match node:
        case list():
            return [_decode(item, arrays) for item in node]
        case {"record": [str(name), dict(fields)]}:
            if name not in BY_NAME:
                raise UnknownRecord(name)
            return BY_NAME[name].build({key: _decode(v, arrays) for key, v in fields.items()})
        case {"array": int(number)}:
            return arrays[number]
        case {"labels": list(items)}:
            return np.array(_decode(items, arrays), dtype=object)
        case {"tuple": list(items)}:
            return tuple(_decode(items, arrays))
        case {"map": list(pairs)}:
            return dict(_decode(pairs, arrays))
    if type(node) not in _PLAIN:
        raise ValueError("unknown kind of value")
    return node


def _pack(array: Array) -> dict[str, Any]:
    # The memory order decides the order of BLAS's sums, and so the last digit of a score.
    order: Any = "F" if np.isfortran(array) else "C"
    little = array.astype(array.dtype.newbyteorder("<"), copy=False)
    shape = list(array.shape)
    return {
        "dtype": little.dtype.str,
        "shape": shape,
        "order": order,
        "data": little.tobytes(order),
    }


def _unpack(dtype: str, shape: list[int], order: Any, data: bytes) -> Array:
    """The bytes that are there set the size, so a false shape allocates nothing."""
    if dtype not in _DTYPES:
        raise ValueError("not an array of numbers")
    native = np.frombuffer(data, dtype).astype(np.dtype(dtype).newbyteorder("="))
    return native.reshape(shape, order=order)
