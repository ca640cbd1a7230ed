"""Loading, signatures, errors and threads."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import libtfc


@pytest.mark.parametrize("form", ["saved_model", "frozen.pb"])
def test_the_digits_model_reads_a_stroke(root, form):
    image = np.zeros((1, 16, 16, 1), np.float32)
    image[0, 2:14, 7:9] = 1
    (probabilities,) = libtfc.load(root / "examples/digits" / form, threads=1)(image).values()
    assert probabilities[0, 1] > 0.9


def test_precision_reaches_the_library(data):
    path, x = data / "layer", np.random.default_rng(0).random((64, 128))
    exact, rounded = (libtfc.load(path, precision=name).signatures["apply"](x)["y"] for name in ("float32", "int8"))
    assert 0 < np.linalg.norm(exact - rounded) < 0.1 * np.linalg.norm(exact)
    with pytest.raises(libtfc.InvalidArgumentError, match="int4"):
        libtfc.load(path, precision="int4")


def test_signatures_show_their_ports(data):
    model = libtfc.load(data / "counter")
    assert list(model.signatures) == ["add", "read", "serving_default"]
    assert model.signatures["serving_default"].inputs["x"] == libtfc.Port(
        np.dtype("f4"), (None,), "serving_default_x:0"
    )
    assert "serving_default(bias: float32[], x: float32[?]) -> (count: int32[], y: float32[?])" in repr(model)


def test_a_call_gives_every_output_and_run_those_asked_for(data):
    model = libtfc.load(data / "counter")
    assert {key: value.tolist() for key, value in model(x=[1, 2], bias=0.5).items()} == {"count": 2, "y": [10.5, 20.5]}
    assert list(model.run({"serving_default_x:0": [1], "bias": 0}, "count")) == ["count"]
    assert libtfc.load(data / "training").run({"x": [2]}, ["w:0", "y"]) == {"w:0": 3, "y": 6}


def test_a_signature_keeps_its_model(data):
    look_up = libtfc.load(data / "vocabulary", tags=["serve"]).signatures["look_up"]
    assert look_up(["two"])["number"] == [102]


def test_errors_are_typed_and_name_the_key(root, data):
    model = libtfc.load(data / "counter", confined=True)
    with pytest.raises(libtfc.InvalidArgumentError, match="inputs 'bias', 'x' were not given"):
        model()
    with pytest.raises(libtfc.NotFoundError, match="no input 'z'"):
        model(z=1)
    with pytest.raises(libtfc.InvalidArgumentError, match="by key"):
        model([1])
    with pytest.raises(libtfc.PermissionDeniedError):
        model.signatures["read"](__file__)
    with pytest.raises(libtfc.InvalidArgumentError, match="input 'image' is "):
        libtfc.load(root / "examples/digits/saved_model")([1, 2])
    with pytest.raises(libtfc.InvalidArgumentError, match="memory_limit"):
        libtfc.load(data / "counter", memory_limit=-1)
    with pytest.raises(libtfc.NotFoundError, match="absent") as caught:
        libtfc.load(b"absent\xff")
    assert type(pickle.loads(pickle.dumps(caught.value))) is libtfc.NotFoundError


def test_results_count_against_the_memory_limit_until_they_are_dropped(data):
    model, x = libtfc.load(data / "training", memory_limit=3_500_000), np.ones(250_000, np.float32)
    for _ in range(10):
        model(x)
    with pytest.raises(libtfc.ResourceExhaustedError):
        [model(x) for _ in range(10)]


def test_threads_share_a_model(data):
    model = libtfc.load(data / "training")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda i: model([i])["y"].item(), range(200))) == list(range(0, 600, 3))


def interrupt_soon():
    """The timer is a Python thread, so it fires only if the run has let go of the GIL."""
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()


@pytest.fixture
def handle_interrupts():
    original = signal.getsignal(signal.SIGINT)
    yield lambda handler: signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGINT, original)


def test_ctrl_c_stops_a_run(data, handle_interrupts):
    handle_interrupts(signal.default_int_handler)
    model = libtfc.load(data / "endless.pbtxt", timeout=600)
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        model(1)
    assert model(0)["y"] == 0
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def test_a_programs_own_handler_lets_the_run_go_on(data, handle_interrupts):
    handled = threading.Event()
    handle_interrupts(lambda *_: handled.set())
    model = libtfc.load(data / "endless.pbtxt", timeout=0.5)
    with pytest.raises(libtfc.DeadlineExceededError):
        interrupt_soon()
        model(1)
    assert handled.wait(60)


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, encoding="utf-8").stdout


def test_the_command_has_the_packages_version():
    assert run_python("-m", "libtfc", "--version") == f"tfc {libtfc.__version__}\n"


def numbers_and_words(text):
    numbers, words = zip(*(line.split(maxsplit=1) for line in text.splitlines()), strict=True)
    return [float(number) for number in numbers], words


@pytest.mark.parametrize(("guide", "script"), [("sentences", "similarity.py"), ("photos", "label.py")])
def test_the_guides_give_tensorflows_results(root, data, guide, script):
    numbers, words = numbers_and_words((data / f"guides/{guide}.txt").read_text("utf-8"))
    inputs = words if guide == "sentences" else [data / "guides/photo.jpg"]
    printed = run_python(root / "examples" / guide / script, data / f"guides/{guide}.tar.gz", *inputs)
    assert numbers_and_words(printed) == (pytest.approx(numbers, abs=0.0015), words)
