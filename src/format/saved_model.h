/* A SavedModel's description of one graph: how to call it and how to initialise it. */
#pragma once

#include "format/model_location.h"
#include "tfc/tfc.h"

typedef struct tfc_asset {
    const char *tensor; /* To be fed the path. */
    const char *path;
} tfc_asset;

typedef struct tfc_meta_graph {
    size_t signature_count, asset_count;
    const tfc_signature *signatures; /* Sorted by key, as are their inputs and outputs. */
    const tfc_asset *assets;
    const char *checkpoint;                   /* The prefix of the variables, which may not exist. */
    const char *restore_op, *filename_tensor; /* NULL without a saver. */
    const char *init_op;                      /* Or NULL. */
    tfc_bytes bytes, graph_def;               /* The MetaGraphDef and its GraphDef, in binary form. */
} tfc_meta_graph;

typedef struct tfc_tags {
    int count; /* Negative for the usual choice: the only meta graph, or else the one tagged "serve". */
    const char *const *items;
} tfc_tags;

/* Reads the meta graph of a SavedModel that has exactly these tags, or that of a training checkpoint. Its `bytes` and
 * `graph_def` are in `file_region`, so that they can be dropped early, and the rest is in `region`. */
TFC_NODISCARD TF_Code tfc_read_meta_graph(const tfc_files *files, const tfc_model_location *location, tfc_tags tags,
                                          tfc_region *region, tfc_region *file_region, tfc_meta_graph *out,
                                          TF_Status *status);
