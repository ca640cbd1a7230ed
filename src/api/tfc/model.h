/* What a tfc_model is inside. */
#pragma once

#include "api/handles.h"
#include "base/memory/budget.h"
#include "format/archive.h"
#include "run/restore.h"

struct tfc_model {
    tfc_region region;
    tfc_files files;     /* The session's. */
    tfc_archive archive; /* What is still needed of the one that it came in. */
    tfc_session *session;
    tfc_budget *budget; /* NULL without a limit. */
    int signature_count;
    const tfc_signature *signatures;
    bool repeats_inputs; /* Some signature has two keys for one tensor. */
    uint64_t variable_bytes;
};

/* The tensor that an input's or output's key stands for, or with a null key the port at `position`. */
TFC_NODISCARD TF_Code tfc_model_find(const tfc_model *model, const tfc_signature *signature, bool is_input,
                                     const char *key, int position, tfc_output *out, TF_Status *status);
/* Gives `request` room for that many feeds and fetches, which *ends has one after the other. */
TFC_NODISCARD TF_Code tfc_new_request(tfc_region *region, int feed_count, int fetch_count, tfc_request *request,
                                      tfc_output **ends, TF_Status *status);
/* That the caller's memory can hold elements of this type. */
TFC_NODISCARD TF_Code tfc_check_buffer(TF_DataType dtype, const void *data, TF_Status *status);

/* Sets model->repeats_inputs. */
TFC_NODISCARD TF_Code tfc_note_repeated_inputs(tfc_model *model, TF_Status *status);
/* The position of the request's first feed of that tensor, or -1. */
int tfc_find_feed(const tfc_request *request, tfc_output tensor);
/* Leaves each tensor once in `feeds`, which are the request's, and in `values`. Two different values are an error. */
TFC_NODISCARD TF_Code tfc_merge_repeated_feeds(tfc_request *request, tfc_output *feeds, tfc_tensor **values,
                                               TF_Status *status);
/* After a run has failed, adds the keys of the inputs that are missing, or that are not as the signature declares. */
TF_Code tfc_blame_inputs(const tfc_model *model, const tfc_signature *signature, const tfc_request *request,
                         tfc_tensor *const *values, TF_Status *status);

/* `options` may be NULL. */
void tfc_model_run_with(tfc_model *model, const char *signature_key, const tfc_value *inputs, int input_count,
                        tfc_value *outputs, int output_count, const tfc_run_options *options, TF_Status *status);
