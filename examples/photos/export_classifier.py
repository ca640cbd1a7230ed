"""export_classifier.py NAME FOLDER: saves a ResNet from Hugging Face as a SavedModel, from a file to words."""

import sys

import tensorflow as tf
from transformers import TFAutoModelForImageClassification

# How ImageNet's classifiers expect their pictures.
SHORTER_SIDE, CROP = 256, 224
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]

name, folder = sys.argv[1:]
network = TFAutoModelForImageClassification.from_pretrained(name)
labels = [label for _, label in sorted(network.config.id2label.items())]


def classify(photo: tf.Tensor) -> dict[str, tf.Tensor]:
    image = tf.io.decode_image(photo, channels=3, expand_animations=False)
    size = tf.shape(image)[:2]
    image = tf.image.resize(image, size * SHORTER_SIDE // tf.reduce_min(size), "bicubic", antialias=True)
    image = (tf.image.resize_with_crop_or_pad(image, CROP, CROP) / 255 - MEAN) / DEVIATION
    logits = network(pixel_values=tf.transpose(image, [2, 0, 1])[None]).logits[0]
    best = tf.math.top_k(tf.nn.softmax(logits), 3)
    return {"labels": tf.gather(labels, best.indices), "probabilities": best.values}


module = tf.Module()
module.weights = list(network.weights)
signature = tf.function(classify, input_signature=[tf.TensorSpec([], tf.string)])
tf.saved_model.save(module, folder, signature)
