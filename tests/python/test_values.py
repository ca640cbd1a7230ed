"""What goes into a model, and what comes out."""

import gc
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import libtfc

TYPES = {"HALF": "f2", "FLOAT": "f4", "DOUBLE": "f8", "COMPLEX64": "c8", "COMPLEX128": "c16", "BOOL": "?"}
TYPES |= {f"{sign}INT{bits}": f"{sign.lower()}int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}
TYPES |= {"QINT8": "i1", "QUINT8": "u1", "QINT16": "i2", "QUINT16": "u2", "QINT32": "i4", "BFLOAT16": "f4"}


@pytest.mark.parametrize(("type_name", "dtype"), TYPES.items())
def test_each_type_takes_lists_scalars_and_arrays(echo, type_name, dtype):
    run = echo(type_name)
    for value in ([[0, 1], [1, 1]], 1, True, [], [1.0], np.zeros((2, 0, 3)), np.ones(3, dtype)):
        result = run(value)
        assert isinstance(result, np.ndarray)
        assert_array_equal(result, np.array(value, dtype), strict=True)


def test_any_layout_gives_the_same(echo):
    matrix = np.arange(6, dtype="f4").reshape(2, 3)
    unaligned = np.frombuffer(b"\0" + matrix.tobytes(), "f4", offset=1).reshape(2, 3)
    for value in (matrix.T, matrix[:, ::-2], matrix.astype(">f4"), unaligned, np.broadcast_to(matrix, (2, 2, 3))):
        assert_array_equal(echo("FLOAT")(value), value)


@pytest.mark.parametrize(
    ("type_name", "value"),
    [
        ("INT8", 128),
        ("INT32", [1, 2**31]),
        ("INT32", 1.5),
        ("INT32", np.array([np.nan])),
        ("INT64", 2**63),
        ("INT64", 2**70),
        ("UINT64", -1),
        ("UINT8", np.int8([-1])),
        ("BOOL", 2),
        ("FLOAT", 2**24 + 1),
        ("DOUBLE", 2**53 + 1),
        ("FLOAT", 1e39),
        ("FLOAT", 1j),
        ("FLOAT", "1.5"),
        ("FLOAT", None),
        ("FLOAT", [[1], [1, 2]]),
        ("STRING", 1),
        ("STRING", [["a"], "b"]),
        ("STRING", "\ud800"),
    ],
)
def test_a_value_that_would_change_is_refused(echo, type_name, value):
    with pytest.raises(libtfc.InvalidArgumentError, match="input 'x' is "):
        echo(type_name)(value)


def test_large_integers_stay_exact(echo):
    assert echo("UINT64")([2**64 - 1, 1]).tolist() == [2**64 - 1, 1]
    assert echo("INT64")([2**53 + 1, 1.0]).tolist() == [2**53 + 1, 1]


def test_floats_are_rounded(echo):
    assert_array_equal(echo("FLOAT")([0.1, np.nan, -np.inf]), np.float32([0.1, np.nan, -np.inf]))
    assert_array_equal(echo("BFLOAT16")([1 + 2**-8, 1 + 3 * 2**-8, np.nan, -np.inf]), [1, 1 + 2**-6, np.nan, -np.inf])


def test_strings_come_back_as_bytes(echo):
    run = echo("STRING")
    assert run("語").item() == "語".encode()
    assert run([[b"a\0", "\0"], ["", "x" * 100]]).tolist() == [[b"a\0", b"\0"], [b"", b"x" * 100]]
    assert run(np.array(["naïve", "b"])).tolist() == ["naïve".encode(), b"b"]
    assert run(np.array([b"ab"])).tolist() == [b"ab"]
    assert run([]).shape == (0,)


def test_numpy_copies_neither_input_nor_result(echo):
    run, value = echo("FLOAT"), np.ones(1_000_001, "f4")[1:]
    tracemalloc.start()
    result = run(value)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < value.nbytes / 10
    assert not np.shares_memory(result, value)


def test_a_result_is_the_callers_own(data):
    model = libtfc.load(data / "counter")
    first = model.signatures["add"](1)["total"]
    first[...] = 0
    second = model.signatures["add"](1)["total"]
    del model
    gc.collect()
    assert (first, second) == (0, 12)
