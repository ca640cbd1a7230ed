"""Runs TensorFlow models on the CPU, without TensorFlow.

model = libtfc.load("my_model")
print(model)  # Its signatures, with their inputs and outputs.
outputs = model(x=[[1.0, 2.0]])
"""

from ._core import version as __version__
from ._errors import (
    CancelledError,
    DataLossError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    OutOfRangeError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnimplementedError,
)
from ._model import Model, Port, Signature, load

__all__ = [
    "CancelledError",
    "DataLossError",
    "DeadlineExceededError",
    "Error",
    "FailedPreconditionError",
    "InvalidArgumentError",
    "Model",
    "NotFoundError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "Port",
    "ResourceExhaustedError",
    "Signature",
    "UnimplementedError",
    "__version__",
    "load",
]
