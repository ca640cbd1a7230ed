/* Reading the one-line form of an op's signature. */
#pragma once

#include "ir/op_def.h"

/* The result lives in `region`. A malformed line is TF_INTERNAL, since all lines are the project's own. */
TFC_NODISCARD TF_Code tfc_parse_signature(const char *line, tfc_region *region, const tfc_op_def **out,
                                          TF_Status *status);
