/* What the command needs from the system beyond ISO C. It cannot reach the library's own layer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call it before anything is printed or classified. */
void use_utf8(void);
bool is_printable(int32_t character);
/* How many columns of a terminal a printable character takes. */
int character_width(int32_t character);
/* From some fixed moment. */
double seconds_now(void);
/* The most memory that the process has had. */
double peak_resident_bytes(void);
bool is_regular_file(const char *path);
/* True if it is there afterwards. Otherwise errno says why not. */
bool make_folder(const char *path);
