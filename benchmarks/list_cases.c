/* list_cases FILE...: prints each variant of the op cases that must succeed, one a line. */
#include <stdio.h>

#include "ops/runner/cases.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        case_file file = case_file_read(argv[i]);
        for (const op_case *c = file.cases; c < file.cases + file.count; c++)
            if (!c->may_fail)
                puts(c->statements);
        case_file_free(&file);
    }
    return 0;
}
