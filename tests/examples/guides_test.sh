#!/bin/sh
# The guides' C programs give TensorFlow's results on the tiny models.
set -eu
examples=$(readlink -f "$1")/examples
cd "$(dirname "$0")/../data/guides"

# agrees_with FILE: each line is a number, which may differ in its last digit, and words.
agrees_with() {
    awk 'NR == FNR { number[FNR] = $1; $1 = ""; words[FNR] = $0; wanted++; next }
         { print; difference = $1 - number[FNR]; $1 = ""; good += difference ^ 2 < 2e-6 && $0 == words[FNR] }
         END { exit good != wanted }' "$1" -
}

"$examples/similarity" sentences.tar.gz "A cat sleeps." "the CAT sleeps" "Naïve café, 語!" | agrees_with sentences.txt
"$examples/label" photos.tar.gz photo.jpg | agrees_with photos.txt
if "$examples/label" photos.tar.gz photos.txt; then exit 1; fi
