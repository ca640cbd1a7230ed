"""Python's values as tensors of a given type, and tensors as arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._errors import InvalidArgumentError, UnimplementedError

if TYPE_CHECKING:
    from . import _core

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

_STRING, _BFLOAT16 = 7, 14
_PLAIN = {1: "f4", 2: "f8", 3: "i4", 4: "u1", 5: "i2", 6: "i1", 8: "c8", 9: "i8", 10: "?", 17: "u2", 18: "c16"}
_PLAIN |= {19: "f2", 22: "u4", 23: "u8"}
_QUANTIZED = {11: "i1", 12: "u1", 13: "i4", 15: "i2", 16: "u2"}

# By TF_DataType. NumPy has no bfloat16, and float32 holds each one exactly.
DTYPES = {code: np.dtype(name) for code, name in (_PLAIN | _QUANTIZED | {_STRING: "O", _BFLOAT16: "f4"}).items()}


def to_input(key: str, code: int, value: Any) -> _core.Input:
    """An array that is contiguous and has the type already is not copied."""
    dtype = DTYPES.get(code)
    if dtype is None:
        raise UnimplementedError(f"input '{key}' has a type that NumPy lacks, such as a resource or a variant")
    try:
        if code == _STRING:
            strings = np.asarray(value, object)
            return key, code, strings.shape, [_encode(string) for string in strings.ravel()]
        array = np.asarray(value)
        if array.dtype != dtype:
            array = _convert(value, array, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidArgumentError(f"input '{key}' is {type_name(dtype)}: {error}") from None
    if code == _BFLOAT16:
        array = _round_to_bfloat16(array)
    flags = array.flags
    return key, code, array.shape, array if flags.c_contiguous and flags.aligned else array.copy()


def from_output(key: str, output: _core.Output) -> Array:
    """An array of numbers owns the tensor's memory."""
    code, shape, elements = output
    if code == _STRING:
        return np.array(elements, object).reshape(shape)
    if code == _BFLOAT16:
        return (np.frombuffer(elements, np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(shape)
    dtype = DTYPES.get(code)
    if dtype is None:
        raise UnimplementedError(f"output '{key}' has a type that NumPy lacks, such as a resource or a variant")
    return np.ndarray(shape, dtype, elements)


def type_name(dtype: np.dtype[Any] | None) -> str:
    return "other" if dtype is None else "string" if dtype.kind == "O" else dtype.name


def _encode(string: object) -> bytes:
    if isinstance(string, str):
        return string.encode()
    if isinstance(string, bytes):
        return string
    raise TypeError(f"it takes str or bytes, not {type(string).__name__}")


def _convert(value: Any, array: Array, dtype: np.dtype[Any]) -> Array:
    """Floats may be rounded to floats. No other value may change."""
    if array.dtype.kind in "SUTmM" or (array.dtype.kind == "c" and dtype.kind != "c"):
        raise TypeError(f"it cannot take {array.dtype}")
    is_rounding = array.dtype.kind in "fc" and dtype.kind in "fc"
    if array.dtype.kind == "f" and not is_rounding and isinstance(value, list | tuple):
        array = np.array(value, object)  # NumPy has made floats of any large integers.
    with np.errstate(all="ignore"):
        converted = array.astype(dtype, order="C")
        if is_rounding:
            is_kept = np.isinf(converted) == np.isinf(array)
        else:
            # The first comparison may itself round, and the second misses a change of sign.
            back = (converted if array.dtype.kind == "O" else converted.real).astype(array.dtype)
            is_kept = ((converted == array) & (back == array)) | ((converted != converted) & (array != array))
    if not np.all(is_kept):
        raise ValueError(f"it cannot hold {array.item(int(np.argmin(is_kept)))!r}")
    return converted


def _round_to_bfloat16(array: Array) -> Array:
    """To the nearest, with ties to even, as bits."""
    bits = array.ravel().view(np.uint32)
    rounded = np.where(np.isnan(array.ravel()), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    return rounded.astype(np.uint16).reshape(array.shape)
