"""export_encoder.py NAME FOLDER: saves a BERT encoder from Hugging Face, with its tokeniser, as a SavedModel."""

import sys

import tensorflow as tf
import tensorflow_text as text
from transformers import AutoTokenizer, TFAutoModel

MOST_TOKENS = 256

name, folder = sys.argv[1:]
encoder = TFAutoModel.from_pretrained(name)
ids_by_piece = AutoTokenizer.from_pretrained(name).get_vocab()
tokenizer = text.FastBertTokenizer(sorted(ids_by_piece, key=ids_by_piece.get), lower_case_nfd_strip_accents=True)


def embed(sentences: tf.Tensor) -> dict[str, tf.Tensor]:
    pieces = tokenizer.tokenize(sentences)[:, : MOST_TOKENS - 2]
    ids, _ = text.combine_segments([pieces], ids_by_piece["[CLS]"], ids_by_piece["[SEP]"])
    mask = tf.ones_like(ids, tf.float32).to_tensor()
    states = encoder(input_ids=ids.to_tensor(), attention_mask=mask).last_hidden_state
    return {"embeddings": tf.math.l2_normalize(tf.reduce_sum(states * mask[..., None], axis=1), axis=-1)}


module = tf.Module()
module.weights = list(encoder.weights)
signature = tf.function(embed, input_signature=[tf.TensorSpec([None], tf.string)])
tf.saved_model.save(module, folder, signature)
