#!/usr/bin/env python3
"""Writes the benchmark models into a folder, each as a SavedModel, a frozen graph and a .tflite file, with a sample.

Needs TensorFlow and Keras 3. The weights are seeded noise.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import applications, layers
from tensorflow.python.framework import convert_to_constants

VOCABULARY = 8000
Stack = Callable[[Any], Any]


def in_turn(*steps: Stack) -> Stack:
    def apply(x: Any) -> Any:
        for step in steps:
            x = step(x)
        return x

    return apply


def dense(*widths: int) -> Stack:
    return in_turn(*(layers.Dense(width, "relu") for width in widths[:-1]), layers.Dense(widths[-1]))


def block(convolution: Stack) -> Stack:
    return in_turn(convolution, layers.BatchNormalization(), layers.ReLU())


def keyword_spotter(x: Any) -> Any:
    x = block(layers.Conv2D(64, (10, 4), strides=2, padding="same"))(x)
    for _ in range(4):
        x = in_turn(block(layers.DepthwiseConv2D(3, padding="same")), block(layers.Conv2D(64, 1)))(x)
    return in_turn(layers.GlobalAveragePooling2D(), dense(12))(x)


def u_shape(x: Any, width: int) -> Any:
    x = block(layers.Conv2D(width, 3, padding="same"))(x)
    if width == 128:
        return x
    deeper = layers.Conv2DTranspose(width, 2, strides=2)(u_shape(layers.MaxPool2D()(x), 2 * width))
    return block(layers.Conv2D(width, 3, padding="same"))(layers.Concatenate()([deeper, x]))


def lstm(x: Any) -> Any:
    return in_turn(layers.LSTM(128, return_sequences=True), layers.LSTM(128), dense(10))(x)


def transformer(tokens: Any) -> Any:
    x = in_turn(layers.Embedding(VOCABULARY, 384), layers.LayerNormalization())(tokens)
    for _ in range(6):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(num_heads=12, key_dim=32)(x, x))
        x = layers.LayerNormalization()(x + in_turn(layers.Dense(1536, "gelu"), layers.Dense(384))(x))
    return x


def published(architecture: Any) -> Stack:
    return lambda x: architecture(input_tensor=x, weights=None, classifier_activation=None).output


IMAGE = (1, 224, 224, 3)
MODELS: dict[str, tuple[tuple[int, ...], Stack]] = {
    "mlp_tiny": ((1, 32), lambda x: dense(64, 64, 8)(x)),
    "mlp_batch": ((256, 784), lambda x: dense(512, 512, 10)(x)),
    "keyword_spotter": ((1, 49, 10, 1), keyword_spotter),
    "mobilenet_v2": (IMAGE, published(applications.MobileNetV2)),
    "mobilenet_v3_small": (IMAGE, published(applications.MobileNetV3Small)),
    "efficientnet_b0": (IMAGE, published(applications.EfficientNetB0)),
    "resnet50": (IMAGE, published(applications.ResNet50)),
    "unet": ((1, 128, 128, 3), lambda x: layers.Conv2D(2, 1)(u_shape(x, 16))),
    "lstm": ((1, 100, 40), lstm),
    "transformer": ((1, 128), transformer),
}


def fit_to_noise(model: Any, samples: Any, random: np.random.Generator) -> None:
    """Gives biases and statistics values like a trained model's, which no converter can drop as zeros or ones."""
    for weight in model.trainable_weights:
        if weight.name in {"bias", "beta", "gamma"}:
            weight.assign_add(0.1 * random.standard_normal(weight.shape, np.float32))
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(samples, training=True)


def write_model(name: str, folder: Path) -> None:
    shape, network = MODELS[name]
    keras.utils.set_random_seed(1)
    random = np.random.default_rng(1)
    batch = (max(shape[0], 4), *shape[1:])
    samples: Any = random.uniform(0, 255 if shape == IMAGE else 1, batch).astype(np.float32)
    if network is transformer:
        samples = random.integers(VOCABULARY, size=batch, dtype=np.int32)
    source = keras.Input(shape[1:], dtype=samples.dtype.name)
    model = keras.Model(source, network(source))
    fit_to_noise(model, samples, random)

    model.export(str(folder / "saved_model"), verbose=False)
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], str(folder / "saved_model"))
    signature = loaded.signature_def["serving_default"]
    feed, fetch = (next(iter(ports.values())).name for ports in (signature.inputs, signature.outputs))
    sample = samples[: shape[0]]
    np.savez(folder / "sample.npz", input=sample, output=model(sample).numpy(), feed=feed, fetch=fetch)

    traced = tf.function(model).get_concrete_function(tf.TensorSpec(shape, sample.dtype))
    frozen = convert_to_constants.convert_variables_to_constants_v2(traced, lower_control_flow=False)
    (folder / "frozen.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
    (folder / "model.tflite").write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([frozen]).convert())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name in MODELS:
        write_model(name, folder / name)


if __name__ == "__main__":
    main()
