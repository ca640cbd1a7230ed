#!/bin/sh
# The example finds the least-squares line, and explains when there is none.
set -eux
example=$1/examples/fit_line

[ "$("$example" 0 1 1 3 2 4)" = "y = 1.500 x +1.167" ]
"$example" 1 1 1 2 2>&1 | grep -q "singular"
"$example" 0 1 1,5 3 2>&1 | grep -q "'1,5' is not a number"
