#!/bin/sh
# The example learns, its checkpoint holds what it learnt, and it explains a checkpoint that it cannot write.
set -eu
example=$1/examples/train_circle
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

output=$("$example" "$folder/circle")
percent=$(echo "$output" | sed -n 's/.* gets \([0-9]*\)% .*/\1/p')
[ "$percent" -ge 95 ] || { echo "$output"; exit 1; }
[ -s "$folder/circle.index" ] || { ls "$folder"; exit 1; }

if message=$("$example" "$folder/circle.index/under_a_file" 2>&1) || ! echo "$message" | grep -q circle.index; then
    echo "want a failure that names the path, got: $message"
    exit 1
fi
