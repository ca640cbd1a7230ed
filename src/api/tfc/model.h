/* What a tfc_model is inside. */
#pragma once

#include "api/handles.h"
#include "base/memory/budget.h"
#include "run/restore.h"

struct tfc_model {
    tfc_region region;
    tfc_files files; /* The session's. */
    tfc_session *session;
    tfc_budget *budget; /* NULL without a limit. */
    int signature_count;
    const tfc_signature *signatures;
};

/* The tensor that an input's or output's key stands for, or with a null key the port at `position`. */
TFC_NODISCARD TF_Code tfc_model_find(const tfc_model *model, const tfc_signature *signature, bool is_input,
                                     const char *key, int position, tfc_output *out, TF_Status *status);
/* Gives `request` room for that many feeds and fetches, which *ends has one after the other. */
TFC_NODISCARD TF_Code tfc_new_request(tfc_region *region, int feed_count, int fetch_count, tfc_request *request,
                                      tfc_output **ends, TF_Status *status);
/* `options` may be NULL. */
void tfc_model_run_with(tfc_model *model, const char *signature_key, const tfc_value *inputs, int input_count,
                        tfc_value *outputs, int output_count, const tfc_run_options *options, TF_Status *status);
