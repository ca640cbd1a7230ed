#!/usr/bin/env python3
"""Prints the microseconds of a call on a library that is not TensorFlow's C API. Python adds about one to each."""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[[], object]


def median_microseconds(call: Call, seconds: float) -> float:
    samples: list[float] = []
    end = time.monotonic() + seconds
    while len(samples) < 10 or time.monotonic() < end:
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples[3:]) * 1e6


def check(result: Any, wanted: Any) -> None:
    np.testing.assert_allclose(result.reshape(wanted.shape), wanted, rtol=1e-3, atol=1e-3 * np.abs(wanted).max())


def litert(threads: int, folder: str) -> Call:
    import tensorflow as tf

    sample = dict(np.load(Path(folder, "sample.npz")))
    interpreter = tf.lite.Interpreter(f"{folder}/model.tflite", num_threads=threads)
    interpreter.allocate_tensors()
    feed = interpreter.get_input_details()[0]["index"]

    def call() -> None:
        interpreter.set_tensor(feed, sample["input"])
        interpreter.invoke()

    call()
    check(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), sample["output"])
    return call


def openvino(threads: int, folder: str, library: str) -> Call:
    api = ctypes.CDLL(library)

    def new(function: Any, *arguments: object, after: tuple[bytes, ...] = ()) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        if function(*arguments, ctypes.byref(made), *after):
            sys.exit(f"{function.__name__} failed")
        return made

    sample = np.load(Path(folder, "sample.npz"))
    options = (b"INFERENCE_PRECISION_HINT", b"f32", b"ENABLE_CPU_PINNING", b"NO", b"INFERENCE_NUM_THREADS")
    options_and_count = (*options, b"%d" % threads)
    source = (f"{folder}/frozen.pb".encode(), b"CPU", ctypes.c_size_t(len(options_and_count)))
    model = new(api.ov_core_compile_model_from_file, new(api.ov_core_create), *source, after=options_and_count)
    request = new(api.ov_compiled_model_create_infer_request, model)
    feed = new(api.ov_tensor_data, new(api.ov_infer_request_get_input_tensor, request))
    ctypes.memmove(feed, sample["input"].tobytes(), sample["input"].nbytes)
    api.ov_infer_request_infer(request)
    fetch = new(api.ov_tensor_data, new(api.ov_infer_request_get_output_tensor_by_index, request, ctypes.c_size_t(0)))
    check(np.frombuffer(ctypes.string_at(fetch, sample["output"].nbytes), np.float32), sample["output"])
    return lambda: api.ov_infer_request_infer(request)


def openblas(threads: int, dtype: str, *sizes: str) -> Call:
    api = ctypes.CDLL("libopenblas.so.0")
    api.openblas_set_num_threads(threads)
    api.openblas_get_config.restype = ctypes.c_char_p
    print(api.openblas_get_config().decode(), file=sys.stderr)
    gemm, number = {"f32": (api.cblas_sgemm, ctypes.c_float), "f64": (api.cblas_dgemm, ctypes.c_double)}[dtype]
    m, n, k = map(int, sizes)
    a, b, c = (np.ctypeslib.as_ctypes(np.ones(count, number)) for count in (m * k, k * n, m * n))
    row_major, plain = 101, 111
    arguments = (row_major, plain, plain, m, n, k, number(1), a, k, b, n, number(0), c, n)
    return lambda: gemm(*arguments)


def memcpy(_threads: int, size: str) -> Call:
    source, target = (np.ones(int(size), np.uint8) for _ in range(2))
    return lambda: ctypes.memmove(target.ctypes.data, source.ctypes.data, source.nbytes)


PEERS: dict[str, Callable[..., Call]] = {"litert": litert, "openvino": openvino, "openblas": openblas, "memcpy": memcpy}

if __name__ == "__main__":
    peer, threads, seconds, *rest = sys.argv[1:]
    print(median_microseconds(PEERS[peer](int(threads), *rest), float(seconds)))
