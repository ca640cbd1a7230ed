/* Small tensors written on the command line. */
#pragma once

#include <tfc/tfc.h>

/* Reads nested lists of numbers, booleans or quoted strings, in the widest type of the same kind as `dtype`. */
TF_Tensor *parse_literal(const char *text, TF_DataType dtype);
