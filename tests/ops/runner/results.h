/* Records what a case gives, and checks a case against its record. */
#pragma once

#include "cases.h"

/* Both say on stderr what is wrong, and then return false. */
bool record_case(const case_file *file, const op_case *c, FILE *out);
bool check_case(const case_file *file, const op_case *c);

/* Starts a line on stderr that says which case is meant. */
void name_case(const char *verdict, const case_file *file, const op_case *c);
