/* What the process is given from outside. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* An environment variable's value, or "" if it has none. */
const char *tfc_environment(const char *variable);

/* Fills at most 256 bytes with unpredictable ones. False, rather than a wait, on a device that has none yet. */
bool tfc_get_entropy(void *bytes, size_t size);
