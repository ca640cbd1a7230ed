/* The passes that run once input shapes are bound. fusions.c gives their order. Shapes that depend on data are still
 * unknown then, and so are dimensions that a session has seen take too many values. */
#pragma once

#include "plan/rewrite.h"

/* Ends with NULL. */
extern const tfc_pass tfc_fusions[];
