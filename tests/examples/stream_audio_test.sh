#!/bin/sh
# The level carries over from block to block, so the quiet signal is raised gradually.
set -eu
example=$(readlink -f "$1")/examples/stream_audio
cd "$(dirname "$0")/../.."

amplitudes=$("$example" | sed 's/.* //' | xargs)
echo "$amplitudes"
[ "$amplitudes" = "1.00 1.00 0.12 0.25 0.50 1.00 1.00 1.00" ]
