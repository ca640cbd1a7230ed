#!/bin/sh
# The example runs the SavedModel, and fails without one.
set -eu
example=$(readlink -f "$1")/examples/run_signature
cd "$(dirname "$0")/../.."

"$example" | grep -E 'probability (0\.9|1\.0)'
if "$example" absent; then exit 1; fi
