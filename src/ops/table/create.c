/* Ops that make a lookup table, or name one that exists. */
#include "compute/resources.h"
#include "ops/table/table.h"

typedef struct maker {
    tfc_table_kind kind;
    bool is_anonymous;
} maker;

static tfc_shape value_shape_of(tfc_attrs attrs) {
    return tfc_attr_find(attrs, "value_shape") ? tfc_attr_shape(attrs, "value_shape") : TFC_SCALAR;
}

/* A handle's content is one value. TensorFlow declares it only for tables with scalar keys that can change. */
static TF_Code create_shape(tfc_infer *c) {
    const maker *op = c->data;
    bool has_scalar_keys = c->input_count == 0 || tfc_input_shape(c, 0).rank == 0;
    if (op->kind != TFC_FIXED_TABLE && has_scalar_keys && c->trusts_declarations)
        TFC_TRY(tfc_set_output_content(c, 0, tfc_attr_type(c->attrs, "value_dtype"), value_shape_of(c->attrs)));
    return tfc_handle_shape(c);
}

static TF_Code describe_column(const tfc_call *k, TF_DataType dtype, tfc_shape shape, tfc_column *column,
                               tfc_shape *kept, int64_t *length) {
    if (!tfc_shape_is_known(shape) || shape.rank > 1)
        return tfc_invalid(k, "keys and values must be scalars or vectors, not of shape %s", TFC_SHAPE_TEXT(shape));
    *length = tfc_shape_count(shape);
    *kept = (tfc_shape){shape.rank, length};
    *column = (tfc_column){dtype, (size_t)*length};
    return TF_OK;
}

static TF_Code start(const tfc_call *k, tfc_table *table, TF_DataType key_dtype, TF_DataType value_dtype) {
    const maker *op = k->data;
    if (key_dtype != TF_INT32 && key_dtype != TF_INT64 && key_dtype != TF_STRING)
        return tfc_unsupported_dtype(k, key_dtype);
    if (op->kind == TFC_MUTABLE_TABLE && tfc_attr_shape(k->attrs, "value_shape").rank == 0)
        return tfc_invalid(k, "value_shape must be that of a vector");
    tfc_shape key_shape = op->kind == TFC_DENSE_TABLE ? k->in[0]->shape : TFC_SCALAR;
    TFC_TRY(describe_column(k, key_dtype, key_shape, &table->entries.keys, &table->key_shape, &table->key_length));
    TFC_TRY(describe_column(k, value_dtype, value_shape_of(k->attrs), &table->entries.values, &table->value_shape,
                            &table->value_length));
    if (op->kind == TFC_DENSE_TABLE)
        TFC_TRY(tfc_dense_table_start(k, table));
    table->kind = op->kind;
    return TF_OK;
}

static TF_Code output_table(const tfc_call *k, TF_DataType key_dtype, TF_DataType value_dtype, tfc_table **table) {
    if (((const maker *)k->data)->is_anonymous)
        return tfc_output_new_resource(k, &tfc_table_class, table);
    if (tfc_attr_string(k->attrs, "shared_name").size > 0 || tfc_attr_bool(k->attrs, "use_node_name_sharing"))
        return tfc_output_named_resource(k, &tfc_table_class, tfc_shared_name(k), table);
    /* The table is the node's own. Eager nodes of one op share a name, so the types help to tell them apart. */
    const char *name = tfc_region_printf(k->scratch, "%s (%s to %s)", k->node->name, tfc_dtype_name(key_dtype),
                                         tfc_dtype_name(value_dtype));
    if (!name)
        return tfc_out_of_memory(k->status);
    return tfc_output_named_resource(k, &tfc_table_class, tfc_bytes_of(name), table);
}

static TF_Code create_run(const tfc_call *k) {
    TF_DataType key_dtype = tfc_attr_type(k->attrs, "key_dtype"), value_dtype = tfc_attr_type(k->attrs, "value_dtype");
    tfc_table *table;
    TFC_TRY(output_table(k, key_dtype, value_dtype, &table));
    return table->kind ? tfc_check_table_dtypes(k, table, key_dtype, value_dtype)
                       : start(k, table, key_dtype, value_dtype);
}

#define NAMED_TABLE(kind, more_flags)                                                                                  \
    {                                                                                                                  \
        .flags = TFC_OP_MAKES_OUTPUTS | (more_flags), .shape = create_shape, .run = create_run,                        \
        .data = &(const maker) {                                                                                       \
            kind                                                                                                       \
        }                                                                                                              \
    }
#define ANONYMOUS_TABLE(kind)                                                                                          \
    {                                                                                                                  \
        .flags = TFC_OP_MAKES_OUTPUTS, .shape = create_shape, .run = create_run, .data = &(const maker) {              \
            kind, true                                                                                                 \
        }                                                                                                              \
    }

const tfc_op tfc_op_HashTable = NAMED_TABLE(TFC_FIXED_TABLE, TFC_OP_NAMES_RESOURCE);
const tfc_op tfc_op_HashTableV2 = NAMED_TABLE(TFC_FIXED_TABLE, TFC_OP_NAMES_RESOURCE);
const tfc_op tfc_op_MutableHashTable = NAMED_TABLE(TFC_MUTABLE_TABLE, TFC_OP_NAMES_RESOURCE);
const tfc_op tfc_op_MutableHashTableV2 = NAMED_TABLE(TFC_MUTABLE_TABLE, TFC_OP_NAMES_RESOURCE);
const tfc_op tfc_op_MutableHashTableOfTensors = NAMED_TABLE(TFC_MUTABLE_TABLE, TFC_OP_NAMES_RESOURCE);
const tfc_op tfc_op_MutableHashTableOfTensorsV2 = NAMED_TABLE(TFC_MUTABLE_TABLE, TFC_OP_NAMES_RESOURCE);
const tfc_op tfc_op_MutableDenseHashTable = NAMED_TABLE(TFC_DENSE_TABLE, 0);
const tfc_op tfc_op_MutableDenseHashTableV2 = NAMED_TABLE(TFC_DENSE_TABLE, 0);
const tfc_op tfc_op_AnonymousHashTable = ANONYMOUS_TABLE(TFC_FIXED_TABLE);
const tfc_op tfc_op_AnonymousMutableHashTable = ANONYMOUS_TABLE(TFC_MUTABLE_TABLE);
const tfc_op tfc_op_AnonymousMutableHashTableOfTensors = ANONYMOUS_TABLE(TFC_MUTABLE_TABLE);
const tfc_op tfc_op_AnonymousMutableDenseHashTable = ANONYMOUS_TABLE(TFC_DENSE_TABLE);
