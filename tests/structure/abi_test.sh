#!/bin/sh
# Each declaration in abi.txt still stands in the public headers. Types and members in their order fix every layout, and
# exports_test.sh ties the headers to the library. `abi_test.sh --record` adds new declarations, and removes none.
set -eu
export LC_ALL=C
cd "$(dirname "$0")/../.."
promised=tests/structure/abi.txt

# One line for each top-level declaration and each enumerator, with no bodies of inline functions.
declarations() {
    find include -name '*.h' -printf '#include <%P>\n' | sort | cc -E -I include - | awk '
        function say(text) {
            gsub(/__attribute__\(\(visibility\("default"\)\)\)/, "", text)
            gsub(/[ \t]+/, " ", text)
            gsub(/^ | $/, "", text)
            gsub(/\( /, "(", text)
            print text
        }
        function say_enumerators(text,    parts, members, count, i, value) {
            split(text, parts, /[{}]/)
            count = split(parts[2], members, ",")
            for (i = 1; i <= count; i++)
                if (members[i] ~ /[A-Za-z]/)
                    say(parts[1] "{" members[i] (members[i] ~ /=/ ? "" : " #" i) " }" parts[3])
        }
        /^# [0-9]/ { is_ours = $3 ~ /^"include\//; next }
        is_ours && !/^#/ {
            line = $0 " "
            for (i = 1; i <= length(line); i++) {
                c = substr(line, i, 1)
                if (c == "{" && depth == 0 && text ~ /\) *$/) { say(text); in_body = 1 }
                depth += (c == "{") - (c == "}")
                if (in_body) { in_body = depth > 0; text = ""; continue }
                text = text c
                if (c != ";" || depth > 0) continue
                if (text ~ /^ *(typedef )?enum[^(]*[{]/) say_enumerators(text); else say(text)
                text = ""
            }
        }' | sort -u
}

if [ "$1" = --record ]; then
    declarations | sort -u -o $promised - $promised
    exit
fi
[ -s $promised ]
declarations | diff --unchanged-line-format= --old-line-format='removed or changed: %L' \
    --new-line-format="not recorded; run $0 --record: %L" $promised -
