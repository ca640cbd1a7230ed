#!/bin/sh
# docs/ops.md is what the op table gives. To bring it up to date: scripts/ops-page build/tfc >docs/ops.md
set -eu
cd "$(dirname "$0")/../.."
scripts/ops-page "$1/tfc" | diff docs/ops.md -
