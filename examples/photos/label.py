"""label.py MODEL PHOTO: prints what a JPEG, PNG, GIF, WebP or BMP file most likely shows."""

import sys
from pathlib import Path

import libtfc

path, photo = sys.argv[1:]
model = libtfc.load(path)
result = model(Path(photo).read_bytes())
for label, probability in zip(result["labels"], result["probabilities"], strict=True):
    print(f"{probability:.3f}  {label.decode()}")
