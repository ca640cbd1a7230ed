#!/bin/sh
# The example names each drawing's digit, and explains what it cannot read.
set -eu
example=$(readlink -f "$1")/examples/classify_digit
cd "$(dirname "$0")/../../examples/digits"

output=$("$example" frozen.pb drawings/?.txt)
answers=$(echo "$output" | sed -n 's|^drawings/\(.\)\.txt is a \(.\) .*|\1\2|p' | xargs)
[ "$answers" = "00 11 22 33 44 55 66 77 88 99" ] || { echo "$output"; exit 1; }

refuses() {
    words=$1
    shift
    if message=$("$example" "$@" 2>&1) || ! echo "$message" | grep -q "$words"; then
        echo "with $*, want a failure that says '$words', got: $message"
        exit 1
    fi
}
refuses "missing.pb" missing.pb drawings/0.txt
refuses "GraphDef" train.py drawings/0.txt
refuses "train.py:1: a drawing is" frozen.pb train.py
