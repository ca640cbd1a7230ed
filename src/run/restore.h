/* Turning a model's files into a graph and a session that is ready to run. */
#pragma once

#include "format/saved_model.h"
#include "run/session.h"

/* Adds a binary GraphDef to an empty user's graph. Takes the graph's lock. */
TFC_NODISCARD TF_Code tfc_import_model_graph(tfc_graph *graph, tfc_bytes graph_def, TF_Status *status);
/* Finds "node" or "node:1". The caller holds the graph's lock, or knows that it is not changing. */
TFC_NODISCARD TF_Code tfc_find_tensor(const tfc_graph *graph, const char *name, tfc_output *out, TF_Status *status);
/* Whether the model's variables were saved at all. */
TFC_NODISCARD TF_Code tfc_has_checkpoint(const tfc_files *files, const tfc_meta_graph *meta, bool *exists, TF_Status *status);
/* Restores the variables, if there is a checkpoint, and then runs the init op. `options` may be NULL. */
TFC_NODISCARD TF_Code tfc_restore_session(tfc_session *session, const tfc_meta_graph *meta, const tfc_run_options *options,
                                          TF_Status *status);
