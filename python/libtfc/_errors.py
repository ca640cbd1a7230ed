"""An exception for each of TensorFlow's status codes that a model can give, named as in `tf.errors`."""


class Error(Exception):
    """The base of all that libtfc raises. The message names the cause."""


class CancelledError(Error):
    """The run was stopped, or needed a queue that is closed."""


class InvalidArgumentError(Error, ValueError):
    """An input, an option or a file is not what the model or the library takes."""


class DeadlineExceededError(Error, TimeoutError):
    """A run took longer than the model's `timeout`."""


class NotFoundError(Error):
    """A file, a signature, a key or an op does not exist."""


class PermissionDeniedError(Error):
    """A file may not be opened, by this process or by a `confined` model."""


class ResourceExhaustedError(Error):
    """Memory ran out, or the model's `memory_limit` was reached."""


class FailedPreconditionError(Error):
    """The model is not ready for this, as when a variable or a table has not been filled."""


class OutOfRangeError(Error):
    """Something was read past its end, such as a dataset or a file that is cut short."""


class UnimplementedError(Error):
    """This needs an op, a type or an optional library that is not there."""


class DataLossError(Error):
    """A file is damaged."""


_BY_CODE: dict[int, type[Error]] = {
    1: CancelledError,
    3: InvalidArgumentError,
    4: DeadlineExceededError,
    5: NotFoundError,
    7: PermissionDeniedError,
    8: ResourceExhaustedError,
    9: FailedPreconditionError,
    11: OutOfRangeError,
    12: UnimplementedError,
    15: DataLossError,
}


def from_status(code: int, message: bytes) -> Error:
    """The exception that the extension raises for a TF_Status."""
    return _BY_CODE.get(code, Error)(message.decode(errors="backslashreplace"))
