#!/bin/sh
# Archives as tar itself writes them.
set -eu
tfc=$(readlink -f "$1")/tfc
data=$(readlink -f "$(dirname "$0")/../data")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# says WORDS ARGUMENT...
says() {
    words=$1
    shift
    "$tfc" "$@" 2>&1 | tee out
    grep -qF -- "$words" out
}

# Versions, of which the later is stored as hard links.
mkdir served
cp -r "$data/counter" served/1
cp -r "$data/vocabulary" served/2
cp -rl served/2 served/10
tar -czf versions.tgz served/1 served/2 served/10
says "[101]" run versions.tgz one

tar -cf training.tar -C "$data/training" .
says "[3]" run training.tar '[1]'
tar -czf frozen.tar.gz -C "$data/../../examples/digits" frozen.pb
says "serving_default: ok" check frozen.tar.gz
tar -cf nested.tar frozen.tar.gz
says "an archive in an archive" check nested.tar

head -c 4000000 /dev/zero >served/padding
tar -czf padded.tar.gz served
says "memory limit" run padded.tar.gz one --memory 2
says "[101]" run padded.tar.gz one --memory 8
