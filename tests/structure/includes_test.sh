#!/bin/sh
# Each folder of the library includes only itself and those before it, as docs/architecture.md lays down. No
# family of ops includes another, and only src/base/os and the command's os.c include the system's headers.
set -eu
cd "$(dirname "$0")/../.."

grep -rnE '^# *(include|define TFC_TEMPLATE) *["<]' include kernels src | awk -F: '
    BEGIN {
        count = split("include kernels base tensor ir op graph format compute ops plan run api cli", rooms, " ")
        for (i = 1; i <= count; i++) level[rooms[i]] = i
        iso = "^(assert|complex|ctype|errno|fenv|float|inttypes|limits|math|setjmp|string|wchar|wctype|" \
            "std(align|arg|atomic|bool|def|int|io|lib))\\.h$"
        compiler = "^([a-z]*intrin|cpuid|arm_[a-z0-9]*|sanitizer/.*)\\.h$"
        libraries = "^((protobuf-c|unicode|webp)/.*|archive(_entry)?|gif_lib|jconfig|jerror|jpeglib|png|zlib)\\.h$"
        command = "^(getopt|search|strings)\\.h$" # MinGW and macOS have these too.
    }
    function refuse(why) { print $1 ":" $2 ": " why; failed = 1 }
    {
        split($1, path, "/")
        room = path[1] == "src" ? path[2] : path[1]
        split($3, quoted, /["<>]/)
        header = quoted[2]
        split(header, parts, "/")
        target = parts[1] == "src" ? parts[2] : parts[1]
        if (target ~ /^(tensorflow|tfc|tsl|xla)$/) target = "include"

        is_portable = $3 !~ /</ || target == "include" || header ~ iso || header ~ compiler || header ~ libraries ||
            (room == "cli" && header ~ command)
        is_port = $1 ~ /^src\/(base\/os\/([a-z]+\/.*|native\.h)|cli\/os\.c)$/

        if (!is_portable && !is_port) refuse(header " belongs to the system, so use src/base/os")
        else if (!(room in level)) refuse(room " has no place in the order")
        else if (header ~ /\.\.\//) refuse(header " goes round the order")
        else if (header ~ /pb-c\.h$|^protobuf-c/ && room != "format") refuse("only format may use protobuf")
        else if (room == "ops" && target == "ops" && parts[2] != path[3]) refuse(header " belongs to another family")
        else if (!(target in level) || target == room) next
        else if (level[target] > level[room]) refuse(room " may not include " header)
        else if (room == "kernels") refuse("kernels know only raw pointers")
        else if (room == "cli" && target != "include") refuse("cli may use only the public headers")
    }
    END { exit failed || NR == 0 }'

# ISO C has these, but they reach the system too.
if grep -rnE '\b(getenv|fopen|tmpfile|system|remove|rename)\(' src | grep -vE '^src/(base/os|cli)/'; then
    exit 1
fi
