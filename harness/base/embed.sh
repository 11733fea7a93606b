#!/bin/sh
# Prints a C file that holds each named file, for include/kontrak/base/embedded.h.
set -eu

echo '#include "kontrak/base/embedded.h"'
number=0
for path in "$@"; do
    echo "static const unsigned char file_${number}[] = {"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    number=$((number + 1))
done

echo 'const struct embedded_file embedded_files[] = {'
number=0
for path in "$@"; do
    echo "{\"$path\", (const char *)file_$number, sizeof file_$number - 1},"
    number=$((number + 1))
done
echo '{0}};'
