/* Reads a file of op cases, and expands each line into its variants. */
#pragma once

#include "support/compare.h"

#define RESULT_MARK "  -> "

typedef struct {
    int line;
    char *source;     /* The file's text since the previous case's results. Empty for all variants but the first. */
    char *statements; /* With the variables filled in. */
    comparison how;
    bool may_fail;
    char *result; /* NULL if none is recorded. */
} op_case;

typedef struct {
    const char *path;
    op_case *cases;
    size_t count;
    char *tail; /* The text after the last case. */
} case_file;

extern const char *const comparison_names[];

case_file case_file_read(const char *path);
void case_file_free(case_file *file);
