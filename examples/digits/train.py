#!/usr/bin/env python3
"""Trains the demo's digit classifier on digits that it draws itself. Needs TensorFlow 2 and NumPy.

Writes beside itself: frozen.pb, saved_model/, and in drawings/ one unseen picture of each digit.
"""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

Floats = NDArray[np.floating[Any]]

SIDE = 16
SHADES = " .:+#"
BATCH = 64
STEPS = 2500

# Ways to write each digit. A stroke is a row of points "xy" on a 10 x 10 grid, y downwards; "/" lifts the pen.
STYLES = [
    ["40 21 14 16 28 49 59 78 86 83 71 50 40", "30 22 27 39 69 77 72 60 30"],
    ["50 59", "22 50 59", "22 50 59 / 29 89"],
    ["12 21 40 60 82 74 19 89", "21 50 71 73 37 29 89"],
    ["11 40 60 82 63 44 75 87 78 59 39 18", "20 80 44 75 87 69 39 18"],
    ["69 60 16 96", "20 15 85 / 70 79"],
    ["80 20 24 53 75 87 78 59 39 18", "80 20 24 64 86 88 69 19"],
    ["70 50 22 15 17 39 69 87 86 64 44 16", "60 33 26 28 49 78 76 55 26"],
    ["10 80 39", "10 80 49 / 35 85", "12 10 80 55 49"],
    ["40 21 23 75 87 69 39 17 25 73 71 50 40", "34 22 30 60 72 64 34 16 18 39 69 88 86 64"],
    ["83 55 35 13 12 30 60 82 84 77 49 29", "72 50 31 23 45 74 71 79"],
]


def draw(digit: int, random: np.random.Generator) -> Floats:
    """A picture in [0, 1], with a shaky hand and a random slant, size, position and pen."""
    shape = np.diag(random.uniform((0.7, 1.0), (1.3, 1.4))) + random.normal(0, 0.12, (2, 2))
    centre = (SIDE - 1) / 2 + random.uniform(-1.5, 1.5, 2)
    pixels = np.indices((SIDE, SIDE))[::-1].reshape(2, -1, 1).transpose(1, 2, 0)
    distance = np.full(SIDE * SIDE, np.inf)
    for stroke in str(random.choice(STYLES[digit])).split("/"):
        grid = np.array([[int(x), int(y)] for x, y in map(tuple, stroke.split())])
        points = (grid - 4.5 + random.normal(0, 0.3, grid.shape)) @ shape + centre
        offset, step = pixels - points[:-1], np.diff(points, axis=0)
        along = np.clip((offset * step).sum(-1) / (step * step).sum(-1), 0, 1)
        distance = np.minimum(distance, np.linalg.norm(offset - along[..., None] * step, axis=-1).min(-1))
    ink = np.clip(0.5 + (random.uniform(0.5, 1.2) - distance) * random.uniform(1, 4), 0, 1)
    picture: Floats = ink.reshape(SIDE, SIDE, 1).astype(np.float32)
    return picture


def draw_many(count: int, seed: int) -> tuple[Floats, NDArray[np.int64]]:
    random = np.random.default_rng(seed)
    labels = np.arange(count, dtype=np.int64) % 10
    return np.stack([draw(int(label), random) for label in labels]), labels


def new_model() -> Any:
    model = tf.Module()
    shapes = [(3, 3, 1, 12), (3, 3, 12, 24), (24 * (SIDE // 4) ** 2, 10)]
    model.kernels = [tf.Variable(tf.random.normal(s, stddev=np.sqrt(2 / np.prod(s[:-1])))) for s in shapes]
    model.biases = [tf.Variable(tf.zeros(s[-1])) for s in shapes]
    return model


def logits(model: Any, x: Any) -> Any:
    for kernel, bias in zip(model.kernels[:-1], model.biases[:-1], strict=True):
        x = tf.nn.max_pool2d(tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "SAME"), bias)), 2, 2, "VALID")
    return tf.nn.bias_add(tf.reshape(x, (-1, model.kernels[-1].shape[0])) @ model.kernels[-1], model.biases[-1])


def train(model: Any) -> None:
    optimizer = tf.keras.optimizers.Adam(tf.keras.optimizers.schedules.CosineDecay(5e-3, STEPS))

    def step(images: Any, labels: Any) -> None:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits(model, images)))
        optimizer.apply(tape.gradient(loss, model.variables), model.variables)

    traced_step = tf.function(step, autograph=False)
    images, labels = draw_many(20_000, seed=1)
    for batch in np.random.default_rng(2).integers(len(labels), size=(STEPS, BATCH)):
        traced_step(images[batch], labels[batch])


def export(model: Any, folder: Path) -> None:
    def classify(image: Any) -> dict[str, Any]:
        return {"probabilities": tf.nn.softmax(logits(model, image), name="probabilities")}

    image = tf.TensorSpec((None, SIDE, SIDE, 1), name="image")
    function = tf.function(classify, autograph=False).get_concrete_function(image)
    tf.saved_model.save(model, str(folder / "saved_model"), signatures=function)
    frozen = convert_variables_to_constants_v2(function).graph.as_graph_def()
    frozen.ClearField("debug_info")
    (folder / "frozen.pb").write_bytes(frozen.SerializeToString(deterministic=True))


def as_text(picture: Floats) -> str:
    levels = np.rint(picture[..., 0] * (len(SHADES) - 1)).astype(int)
    return "".join("".join(SHADES[level] for level in row).rstrip() + "\n" for row in levels)


def main() -> None:
    folder = Path(__file__).parent
    tf.random.set_seed(0)
    model = new_model()
    train(model)
    export(model, folder)
    images, labels = draw_many(2_000, seed=3)
    print(f"{np.mean(np.argmax(logits(model, images), 1) == labels):.1%} of {len(labels)} unseen pictures are right")
    (folder / "drawings").mkdir(exist_ok=True)
    for digit in range(10):
        (folder / "drawings" / f"{digit}.txt").write_text(as_text(images[digit]))


if __name__ == "__main__":
    main()
