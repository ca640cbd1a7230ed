/* Keeping a request, and knowing it again. */
#pragma once

#include "plan/request.h"

TFC_NODISCARD TF_Code tfc_request_copy(const tfc_request *request, tfc_region *region, tfc_request *out,
                                       TF_Status *status);
bool tfc_request_equal(const tfc_request *a, const tfc_request *b);
uint64_t tfc_request_hash(const tfc_request *request);
