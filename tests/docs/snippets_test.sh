#!/bin/sh
# Each C snippet in the docs follows a line "<!-- from PATH -->", and is an excerpt of that file, which the build
# compiles. So may a Python snippet. Each source path and each link that they name exists.
set -eu
cd "$(dirname "$0")/../.."
status=0

awk '
    function squeeze(text) { gsub(/[ \t]/, "", text); return text }
    function complain(what) { print FILENAME ":" FNR ": " what; failed = 1 }
    inside && /^```/ {
        inside = 0
        for (source = ""; path != "" && (getline line < path) > 0;) source = source squeeze(line)
        close(path)
        if (!index(source, snippet)) complain("the snippet that ends here is not an excerpt of \"" path "\"")
    }
    inside { snippet = snippet squeeze($0); next }
    /^```c$/ || (/^```python$/ && path != "") { inside = 1; snippet = ""; next }
    { path = /^<!-- from .* -->$/ ? $3 : "" }
    END { exit failed }
' README.md docs/*.md || status=1

for page in README.md docs/*.md tests/README.md; do
    # shellcheck disable=SC2016 # The backquotes are Markdown.
    sources=$(grep -oE '`(src|kernels|include|scripts|tests|examples|benchmarks|cmake)/[a-z0-9_./-]*`' "$page" | tr -d '`')
    links=$(grep -oE '\]\([^):# ]+[)#]' "$page" | sed "s|^..|$(dirname "$page")/|; s|.\$||")
    for path in $sources $links; do
        [ -e "$path" ] || { echo "$page names $path, which does not exist"; status=1; }
    done
done
exit "$status"
