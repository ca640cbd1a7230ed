/* Records what a case gives, and checks a case against its record. */
#pragma once

#include "cases.h"

typedef enum { CASE_FAILED, CASE_PASSED, CASE_SKIPPED } verdict;

/* Both say on stderr what is wrong. */
bool record_case(const case_file *file, const op_case *c, FILE *out);
verdict check_case(const case_file *file, const op_case *c);

/* Starts a line on stderr that says which case is meant. */
void name_case(const char *word, const case_file *file, const op_case *c);
