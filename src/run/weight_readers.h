/* Under reduced precision, a weight's exact values are released as soon as every step that takes it has packed it. One
 * that some step reads as it is, or may yet, stays exact. */
#pragma once

#include "run/binding.h"

/* Once the constants are bound, gives binding->unpacked_readers. */
TFC_NODISCARD TF_Code tfc_count_weight_readers(tfc_binding *binding, TF_Status *status);

/* For a step that has been bound while the binding is made. Call it once for each. */
void tfc_note_packed_weights(tfc_binding *binding, const tfc_step *step, const tfc_bound_op *op);

/* For one that has been bound as it runs, when the binding no longer changes. */
void tfc_release_last_read_weights(const tfc_binding *binding, const tfc_step *step, const tfc_bound_op *op);
