/* Kinds of character, as of Unicode 12.1, which TensorFlow Text has. What is no code point is of none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool tfc_is_white_space(int32_t code_point);
/* BERT makes a word of each punctuation mark, ASCII symbol and Chinese character. */
bool tfc_stands_alone(int32_t code_point);
