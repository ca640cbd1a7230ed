/* The values of a Summary message. Each function appends some to `summary`, byte for byte as TensorFlow encodes them.
 */
#pragma once

#include "compute/strings.h"
#include "format/proto/wire.h"

/* Field numbers. */
enum {
    TFC_SUMMARY_VALUE = 1,
    TFC_VALUE_TAG = 1,
    TFC_VALUE_NODE_NAME = 7,
    TFC_VALUE_TENSOR = 8,
    TFC_VALUE_METADATA = 9
};

void tfc_summarize_scalar(tfc_bytes tag, double number, tfc_text *summary);
TFC_NODISCARD TF_Code tfc_summarize_histogram(const tfc_call *k, tfc_bytes tag, const tfc_tensor *numbers,
                                              tfc_text *summary);
/* `label_field` says whether `label` is a tag or a node's name. `metadata` is an encoded SummaryMetadata, or NULL. */
TFC_NODISCARD TF_Code tfc_summarize_tensor(const tfc_call *k, uint32_t label_field, tfc_bytes label,
                                           const tfc_tensor *tensor, const tfc_bytes *metadata, tfc_text *summary);
/* The first images of a batch, as many as the node's max_images. Pixels that are not finite get `bad_color`. */
TFC_NODISCARD TF_Code tfc_summarize_images(const tfc_call *k, tfc_bytes tag, const tfc_tensor *images,
                                           const tfc_tensor *bad_color, tfc_text *summary);
/* Likewise, as many clips as the node's max_outputs. */
TFC_NODISCARD TF_Code tfc_summarize_audio(const tfc_call *k, tfc_bytes tag, const tfc_tensor *clips, float sample_rate,
                                          tfc_text *summary);
