"""Models and their signatures."""

from __future__ import annotations

import math
import os
from _signal import SIGINT, default_int_handler, getsignal  # type: ignore[import-not-found]
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from threading import get_ident, main_thread
from types import MappingProxyType
from typing import Any, Literal

import numpy as np

from . import _core
from ._arrays import DTYPES, Array, from_output, to_input, type_name
from ._errors import InvalidArgumentError

_PRECISIONS = {None: 0, "float32": 32, "int16": 16, "int8": 8}  # As in tfc_precision.


@dataclass(frozen=True)
class Port:
    """An input or an output of a signature."""

    dtype: np.dtype[Any] | None
    """That of its arrays: `object` for strings, and None for a type that cannot cross to Python."""
    shape: tuple[int | None, ...] | None
    """None stands for a size, or a rank, that is not fixed."""
    tensor: str
    """Its name in the graph."""

    def __str__(self) -> str:
        sizes = ["..."] if self.shape is None else ["?" if size is None else str(size) for size in self.shape]
        return f"{type_name(self.dtype)}[{','.join(sizes)}]"


def _ports(infos: list[_core.PortInfo]) -> Mapping[str, Port]:
    return MappingProxyType({key: Port(DTYPES.get(code), shape, tensor) for key, code, shape, tensor in infos})


def _describe(ports: Mapping[str, Port]) -> str:
    return ", ".join(f"{key}: {port}" for key, port in ports.items())


def _is_interruptible() -> bool:
    """Whether Ctrl-C would raise KeyboardInterrupt here. `signal.getsignal` takes longer than a small model's run."""
    return get_ident() == main_thread().ident and getsignal(SIGINT) is default_int_handler


class Signature:
    """One way to call a model. Any number of threads may call it at once."""

    key: str
    inputs: Mapping[str, Port]
    outputs: Mapping[str, Port]

    def __init__(self, handle: _core.Handle, info: _core.SignatureInfo, *, is_default: bool = False) -> None:
        self.key, inputs, outputs = info
        self.inputs = _ports(inputs)
        self.outputs = _ports(outputs)
        self._handle = handle
        self._selector = None if is_default else self.key
        self._input_codes = {key: code for key, code, _, _ in inputs}
        self._output_keys = tuple(self.outputs)

    def __call__(self, /, *only_input: Any, **inputs: Any) -> dict[str, Array]:
        """Runs the model, and returns every output by its key.

        Inputs are given by key, or by position if the signature has only one. Each is an array, a list, a scalar, a
        str or bytes. Floats are rounded to the input's type; any other change of value is an InvalidArgumentError.
        """
        if only_input:
            if len(only_input) != 1 or len(self._input_codes) != 1 or inputs:
                raise InvalidArgumentError(f"only a sole input may be given by position. Give them by key to {self!r}")
            (key,) = self._input_codes
            inputs[key] = only_input[0]
        return self.run(inputs)

    def run(self, inputs: Mapping[str, Any], outputs: Iterable[str] | str | None = None) -> dict[str, Array]:
        """As a call, but computes only `outputs`. Any key may also be the name of a tensor, as "conv1/Relu:0"."""
        keys = self._output_keys if outputs is None else (outputs,) if isinstance(outputs, str) else tuple(outputs)
        tensors = []
        for key, value in inputs.items():
            code = self._input_codes.get(key) or _core.input(self._handle, self._selector, key)[1]
            tensors.append(to_input(key, code, value))
        results = _core.run(self._handle, self._selector, tuple(tensors), keys, _is_interruptible())
        arrays = {}
        for index, key in enumerate(keys):
            arrays[key] = from_output(key, results[index])
        return arrays

    def __repr__(self) -> str:
        return f"<Signature {self.key}({_describe(self.inputs)}) -> ({_describe(self.outputs)})>"


class Model:
    """What `load` returns. Its memory is freed when neither it nor any of its signatures is in use."""

    signatures: Mapping[str, Signature]

    def __init__(self, handle: _core.Handle) -> None:
        self._handle = handle
        self.signatures = MappingProxyType({info[0]: Signature(handle, info) for info in _core.signatures(handle)})

    @cached_property
    def _default(self) -> Signature:
        return Signature(self._handle, _core.default_signature(self._handle), is_default=True)

    def __call__(self, /, *only_input: Any, **inputs: Any) -> dict[str, Array]:
        """Calls the signature "serving_default", or else the only one."""
        return self._default(*only_input, **inputs)

    def run(self, inputs: Mapping[str, Any], outputs: Iterable[str] | str | None = None) -> dict[str, Array]:
        """`Signature.run`, on the same signature as a call."""
        return self._default.run(inputs, outputs)

    def __repr__(self) -> str:
        return "<Model" + "".join(f"\n  {signature!r}" for signature in self.signatures.values()) + ">"


def load(
    path: str | bytes | os.PathLike[str] | os.PathLike[bytes],
    *,
    threads: int | None = None,
    precision: Literal["float32", "int16", "int8"] | None = None,
    tags: Iterable[str] | str | None = None,
    timeout: float | None = None,
    memory_limit: int | None = None,
    confined: bool = False,
) -> Model:
    """Opens a SavedModel, a folder of versions, a frozen graph, a TensorFlow 1 checkpoint, or an archive of one.

    Args:
        path: The model's folder or file.
        threads: How many a run may use, the caller included. By default, one for each CPU.
        precision: That of products and convolutions with constant weights. Integers are faster, but change the
            results. By default it is as the environment's TFC_PRECISION says, or else "float32".
        tags: Which graph of a SavedModel to load. By default its only one, or else the one tagged "serve".
        timeout: The seconds after which a run raises DeadlineExceededError.
        memory_limit: The bytes that the model may hold, with its results that are still in use.
        confined: Lets the model read files only inside its own folder, and write none.
    """
    for name, limit in (("timeout", timeout), ("memory_limit", memory_limit)):
        if limit is not None and not 0 < limit < math.inf:
            raise InvalidArgumentError(f"{name} must be a positive number or None, not {limit!r}")
    if precision not in _PRECISIONS:
        raise InvalidArgumentError(f"precision must be 'float32', 'int16' or 'int8', not {precision!r}")
    tag_list = tags if tags is None or isinstance(tags, str) else ",".join(tags)
    timeout_ms = math.ceil(1000 * (timeout or 0))
    handle = _core.open(
        os.fsencode(path), tag_list, threads or 0, _PRECISIONS[precision], timeout_ms, memory_limit or 0, confined
    )
    return Model(handle)
