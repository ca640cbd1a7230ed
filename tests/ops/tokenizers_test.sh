#!/bin/sh
# The op cases of TensorFlow Text. They stand apart from the others because libtensorflow alone cannot run them.
set -eu
runner=$(realpath "$1/tests/op_runner")
cd "$(dirname "$0")/../data/text"
"$runner" ../../ops/cases/text/*.txt
