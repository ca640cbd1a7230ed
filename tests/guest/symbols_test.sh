#!/bin/sh
# libtfc.so has no constructor of its own, and cannot call what ends the process or changes the host's settings.
set -eu
library=$1/libtfc.so
imports=$(nm -D --undefined-only "$library" | awk '{ sub(/@.*/, "", $2); print $2 }')
echo "$imports" | grep -qx malloc

forbidden='abort|_?exit|_Exit|raise|kill|(__sysv_)?signal|sigaction|(__cxa_)?atexit|setlocale|setenv|putenv|chdir|umask'
forbidden="$forbidden|s?rand|srandom|strtok|mallopt|stdout|puts|perror|(__)?printf(_chk)?|fork|system|socket"
if echo "$imports" | grep -xE "$forbidden"; then
    exit 1
fi

# The compiler adds one to every library, and a sanitizer adds more.
echo "$imports" | grep -q '^__[a-z]*san_' && exit 0
[ "$(readelf -d "$library" | awk '/INIT_ARRAYSZ/ { print $3 }')" -le 8 ]
