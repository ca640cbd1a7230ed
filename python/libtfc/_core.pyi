"""The extension in python/extension/. A type is its TF_DataType, and a signature key of None is the default one."""

from typing import Any, NewType, TypeAlias

Handle = NewType("Handle", object)  # Closes its model when it is collected.
PortInfo: TypeAlias = tuple[str, int, tuple[int | None, ...] | None, str]  # Key, type, shape and tensor name.
SignatureInfo: TypeAlias = tuple[str, list[PortInfo], list[PortInfo]]  # Key, inputs and outputs.
# Elements are a contiguous buffer of numbers, or a flat list of bytes.
Input: TypeAlias = tuple[str, int, tuple[int, ...], Any]  # Key, type, shape and elements.
Output: TypeAlias = tuple[int, tuple[int, ...], Any]  # Type, shape and elements.

version: str

def open(
    path: bytes, tags: str | None, threads: int, precision: int, timeout_ms: int, memory_limit: int, confined: bool, /
) -> Handle: ...
def signatures(model: Handle, /) -> list[SignatureInfo]: ...
def default_signature(model: Handle, /) -> SignatureInfo: ...
def input(model: Handle, signature: str | None, key: str, /) -> PortInfo: ...
def run(
    model: Handle, signature: str | None, inputs: tuple[Input, ...], outputs: tuple[str, ...], is_interruptible: bool, /
) -> list[Output]: ...
