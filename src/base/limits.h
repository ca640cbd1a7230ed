/* What the library refuses to exceed. Each is far above what real models need. */
#pragma once

enum {
    TFC_MAX_RANK = 254,             /* TensorFlow's own limit. */
    TFC_MAX_CALL_DEPTH = 100,       /* Functions, branches and loops inside one another. */
    TFC_MAX_LOOP_DEPTH = 32,        /* Loops inside one another; each level takes stack. */
    TFC_MAX_RUN_DEPTH = 16,         /* Functions that kernels call, inside one another. Likewise. */
    TFC_MAX_DATASET_DEPTH = 256,    /* Datasets that read or hold one another. Likewise. */
    TFC_MAX_GRAPH_NODES = 4000000,  /* In one GraphDef or function. */
    TFC_MAX_PLAN_NODES = 4000000,   /* Nodes that inlining may create for one plan. */
    TFC_MAX_FOLDED_BYTES = 1 << 24, /* By how much folding may grow a plan's constants. */
    TFC_MAX_FILLED_BYTES = 1 << 30, /* Made by repeating the last value of one graph's tensors. Zeros count 1/16. */
    TFC_MAX_ATTRS = 1024,           /* Of one node in a file. */
    TFC_MAX_NODE_TENSORS = 1 << 20, /* The inputs, or the outputs, of one node. */
    TFC_MAX_ARCHIVE_FILES = 10000,
    TFC_MAX_THREADS = 256,
    TFC_MAX_LOG_LISTENERS = 16,
};
