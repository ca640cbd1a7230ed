/* The value of an attribute in protobuf's text format. */
#pragma once

#include "ir/attr.h"

/* `text` is such as "3", "[DT_FLOAT, DT_HALF]" or "{ dim { size: 2 } }". The value lives in `region`. */
TFC_NODISCARD TF_Code tfc_parse_attr_text(TF_AttrType type, bool is_list, const char *text, tfc_region *region,
                                          tfc_attr_value *out, TF_Status *status);
