"""similarity.py MODEL SENTENCE...: prints how near in meaning each sentence is to the first."""

import sys

import libtfc

path, *sentences = sys.argv[1:]
model = libtfc.load(path)
embeddings = model(sentences)["embeddings"]
for sentence, similarity in zip(sentences, embeddings @ embeddings[0], strict=True):
    print(f"{similarity:.3f}  {sentence}")
