#!/bin/sh
# Each public header compiles by itself, as C and as C++.
set -eu
include=$(dirname "$0")/../../include

find "$include" -name '*.h' | while read -r header; do
    for language in "c -std=c99" "c++ -std=c++11"; do
        # shellcheck disable=SC2086 # The language and its standard are two words.
        printf '#include "%s"\ntypedef int not_empty;\n' "${header#"$include"/}" |
            "${CC:-cc}" -x $language -I"$include" -Wall -Wextra -Wpedantic -Werror -fsyntax-only -
    done
done
