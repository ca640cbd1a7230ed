/* Adds chains of nodes to a user's graph as nested calls. The first error sticks: from then on nothing is added, and
 * every call gives TFC_NO_OUTPUT, so only the end needs a check. The caller holds the graph's lock, and rolls back. */
#pragma once

#include "ir/graph.h"

/* Starts as {graph, scope, status}, with the status clear. No node of the graph is in the scope yet. */
typedef struct tfc_builder {
    tfc_graph *graph;
    const char *scope;
    TF_Status *status;
    tfc_region region;
    tfc_map counts; /* Of the nodes of each type, which number their names. */
} tfc_builder;

#define TFC_NO_OUTPUT ((tfc_output){NULL, 0})

/* Frees what the builder holds, and returns its first error. */
TFC_NODISCARD TF_Code tfc_builder_finish(tfc_builder *b);
/* Zeroed memory until then. NULL is an error that sticks. */
TFC_NODISCARD void *tfc_builder_alloc(tfc_builder *b, size_t count, size_t size);

/* Adds a node, and gives its first output. `type` outlasts the builder. */
tfc_output tfc_build(tfc_builder *b, const char *type, tfc_attrs attrs, int input_count, const tfc_output *inputs);
/* Those attributes of `node` that an op of `type` has too, but for types and list lengths, which follow from inputs. */
tfc_attrs tfc_shared_attrs(tfc_builder *b, const tfc_node *node, const char *type);

#define TFC_BUILD_WITH(b, type, attrs, ...)                                                                            \
    tfc_build(b, type, attrs, sizeof((tfc_output[]){__VA_ARGS__}) / sizeof(tfc_output),                                \
              (const tfc_output[]){__VA_ARGS__})
#define TFC_BUILD(b, type, ...) TFC_BUILD_WITH(b, type, (tfc_attrs){0}, __VA_ARGS__)
#define TFC_BUILD_LIKE(b, node, type, ...) TFC_BUILD_WITH(b, type, tfc_shared_attrs(b, node, type), __VA_ARGS__)

/* Another output of the same node. */
static inline tfc_output tfc_sibling(tfc_output output, int index) {
    return output.node ? (tfc_output){output.node, index} : TFC_NO_OUTPUT;
}

static inline TF_DataType tfc_dtype_of(tfc_output x) {
    return x.node ? tfc_output_fact(x)->dtype : TFC_NO_DTYPE;
}

/* A scalar of the type of `like`. */
tfc_output tfc_number(tfc_builder *b, tfc_output like, double value);
/* An int32 scalar, and an int32 vector that spells `values`, as in TFC_SHAPE(0, -1). */
tfc_output tfc_int(tfc_builder *b, int value);
tfc_output tfc_ints(tfc_builder *b, tfc_shape values);
/* These two give x itself where they would change nothing. */
tfc_output tfc_cast(tfc_builder *b, tfc_output x, TF_DataType dtype);
tfc_output tfc_conjugate(tfc_builder *b, tfc_output x);

static inline tfc_output tfc_add(tfc_builder *b, tfc_output x, tfc_output y) {
    return TFC_BUILD(b, "AddV2", x, y);
}

static inline tfc_output tfc_sub(tfc_builder *b, tfc_output x, tfc_output y) {
    return TFC_BUILD(b, "Sub", x, y);
}

static inline tfc_output tfc_mul(tfc_builder *b, tfc_output x, tfc_output y) {
    return TFC_BUILD(b, "Mul", x, y);
}

static inline tfc_output tfc_div(tfc_builder *b, tfc_output x, tfc_output y) {
    return TFC_BUILD(b, "Div", x, y);
}

static inline tfc_output tfc_shape_of(tfc_builder *b, tfc_output x) {
    return TFC_BUILD(b, "Shape", x);
}

static inline tfc_output tfc_reshape_like(tfc_builder *b, tfc_output x, tfc_output like) {
    return TFC_BUILD(b, "Reshape", x, tfc_shape_of(b, like));
}

/* Reduce, and keep the axes with a size of 1. */
static inline tfc_output tfc_reduce_keeping(tfc_builder *b, const char *type, tfc_output x, tfc_output axes) {
    return TFC_BUILD_WITH(b, type, TFC_ATTRS(TFC_BOOL_ATTR("keep_dims", true)), x, axes);
}

/* 0, 1, ... up to an int32 scalar. */
static inline tfc_output tfc_count_to(tfc_builder *b, tfc_output limit) {
    return TFC_BUILD(b, "Range", tfc_int(b, 0), limit, tfc_int(b, 1));
}
