#!/bin/sh
# libtfc.so exports what the public headers declare and nothing else, each function at its symbol version.
set -eu
export LC_ALL=C
include=$(dirname "$0")/../../include
declared=$(mktemp)
trap 'rm -f "$declared"' EXIT

find "$include" -name '*.h' -printf '#include <%P>\n' | cc -E -P -I "$include" - | tr '\n' ' ' |
    grep -oE 'visibility\("default"\)\)\)[^;(]*\(' | grep -oE '\w+ *\($' | tr -d ' (' |
    sed -E 's/^(TFE?|TSL)_.*/&@@VERS_1.0/; s/^tfc_.*/&@@TFC_1.0/' | sort -u >"$declared"

[ -s "$declared" ]
nm -D --defined-only "$1/libtfc.so" | awk '$2 != "A" { print $3 }' | sort |
    diff --unchanged-line-format= --old-line-format='not exported: %L' --new-line-format='not declared: %L' "$declared" -
