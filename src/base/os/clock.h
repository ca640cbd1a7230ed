/* Time. */
#pragma once

#include <stdint.h>

/* Never goes back. For deadlines and profiles. */
int64_t tfc_nanoseconds(void);

/* The time of day. */
double tfc_seconds_since_1970(void);
