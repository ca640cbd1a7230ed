#!/bin/sh
# The man page has each command and option that the help names.
set -eu
page=$(sed 's/\\-/-/g' "$(dirname "$0")/../../docs/tfc.1")
words=$("$1/tfc" --help | grep -oE -e '--[a-z]+' -e '^  [a-z]+ [[A-Z]' | awk '{ print $1 }')
[ -n "$words" ]
for word in $words; do
    printf '%s\n' "$page" | grep -qE "^\.B.* $word( |\$)" || { echo "docs/tfc.1 lacks $word"; exit 1; }
done
