#!/bin/sh
# A program that was linked to a libtensorflow.so.2 runs on libtfc when the loader is pointed at compat/.
set -eu
build=$1
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Stands in for the original: its names and its symbol version.
echo 'const char *TF_Version(void) { return "original"; }' >"$work/original.c"
echo 'VERS_1.0 { global: TF_*; };' >"$work/versions"
for name in tensorflow tensorflow_framework; do
    "${CC:-cc}" -shared -fPIC "$work/original.c" -o "$work/lib$name.so" \
        "-Wl,-soname,lib$name.so.2,--version-script=$work/versions"
done

printf '#include <stdio.h>\n#include <tensorflow/c/c_api.h>\nint main(void) { puts(TF_Version()); }\n' >"$work/client.c"
compile() {
    "${CC:-cc}" -I"$(dirname "$0")/../../include" "$work/client.c" -L"$1" -Wl,--no-as-needed,--allow-shlib-undefined \
        -ltensorflow -ltensorflow_framework -o "$work/client"
}

# A sanitized build's runtime would otherwise insist on being the first library of the program.
export ASAN_OPTIONS=verify_asan_link_order=0
for linked_with in "$work" "$build/compat"; do
    compile "$linked_with"
    test "$(LD_LIBRARY_PATH=$build/compat "$work/client")" = 2.19.1
done
