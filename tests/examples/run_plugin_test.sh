#!/bin/sh
# The example's graph runs once its plug-in is loaded. Without that the command still opens it, and names what it lacks.
set -eux
examples=$1/examples
graph=$(dirname "$0")/../../examples/clip_norm.pbtxt

[ "$("$examples/run_plugin" "$examples/clip_norm_op.so" "$graph" | tr '\n' ' ')" = "-1.5 -2 " ]
"$examples/run_plugin" "$examples/absent.so" "$graph" 2>&1 | grep -q "absent.so"
"$1/tfc" check "$graph" | grep -q "lacks ClipNorm"
