/* Ops that read and change a lookup table. */
#include "compute/held_tensors.h"
#include "compute/shapes.h"
#include "ops/table/table.h"

static TF_Code require_filled(const tfc_call *k, const tfc_table *table, TF_Code code) {
    if (table->kind == TFC_FIXED_TABLE && !atomic_load(&table->is_filled))
        return tfc_fail(k->status, code, "table '%s' is not initialized; run its initializer first",
                        table->resource.name);
    return TF_OK;
}

static const void *key_at(const tfc_table *table, const tfc_tensor *keys, size_t i) {
    return tfc_tensor_at(keys, i * table->entries.keys.width);
}

/* Checks the keys in input 1. Gives their number, and the shape of their values. */
static TF_Code check_keys(const tfc_call *k, const tfc_table *table, size_t *count, tfc_shape *values) {
    const tfc_tensor *keys = k->in[1];
    int outer = keys->shape.rank - table->key_shape.rank;
    if (outer < 0 || !tfc_shape_equal(tfc_shape_slice(keys->shape, outer, keys->shape.rank), table->key_shape))
        return tfc_invalid(k, "each key must have shape %s, but the keys have shape %s",
                           TFC_SHAPE_TEXT(table->key_shape), TFC_SHAPE_TEXT(keys->shape));
    tfc_shape batch = tfc_shape_slice(keys->shape, 0, outer);
    *count = (size_t)tfc_shape_count(batch);
    for (size_t i = 0; table->kind == TFC_DENSE_TABLE && i < *count; i++)
        if (tfc_is_reserved_key(table, key_at(table, keys, i)))
            return tfc_invalid(k, "key %zu is the table's empty_key or deleted_key", i);
    return tfc_concat_shapes(TFC_SHAPES_IN(k), batch, table->value_shape, values);
}

static TF_Code find_shape(tfc_infer *c) {
    const tfc_fact *table = &c->in[0];
    if (!table->content_dtype || !c->trusts_declarations)
        return TF_OK;
    return tfc_concat_shapes(c, tfc_input_shape(c, 1), table->content_shape, &c->out[0].shape);
}

static TF_Code find_run(const tfc_call *k) {
    const tfc_tensor *keys = k->in[1], *defaults = k->in[2];
    tfc_table *table;
    size_t count;
    tfc_shape shape;
    TFC_TRY(tfc_input_table(k, 0, keys->dtype, defaults->dtype, &table));
    TFC_TRY(check_keys(k, table, &count, &shape));
    bool is_one_default = tfc_shape_equal(defaults->shape, table->value_shape);
    if (!is_one_default && !tfc_shape_equal(defaults->shape, shape))
        return tfc_invalid(k, "default_value must have shape %s or %s, not %s", TFC_SHAPE_TEXT(table->value_shape),
                           TFC_SHAPE_TEXT(shape), TFC_SHAPE_TEXT(defaults->shape));
    TFC_TRY(require_filled(k, table, TF_FAILED_PRECONDITION));
    TFC_TRY(tfc_new_output(k, 0, shape));

    const tfc_column *values = &table->entries.values;
    /* As in TensorFlow, the other kinds use only the first of several defaults. */
    size_t default_step = !is_one_default && table->kind == TFC_MUTABLE_TABLE ? values->width : 0;
    size_t *rows = tfc_scratch(k, count, sizeof *rows);
    if (!rows)
        return TF_RESOURCE_EXHAUSTED;
    tfc_entries_find_many(&table->entries, keys->data, count, rows);
    for (size_t i = 0; i < count; i++) {
        const void *value =
            rows[i] == TFC_NO_ROW ? tfc_tensor_at(defaults, i * default_step) : tfc_column_row(values, rows[i]);
        TFC_TRY(tfc_copy_row(values, tfc_tensor_at(k->out[0], i * values->width), value, k->status));
    }
    return TF_OK;
}

enum { READS = TFC_OP_ONLY_READS | TFC_OP_MAKES_OUTPUTS };

const tfc_op tfc_op_LookupTableFind = {.flags = READS, .run = find_run};
const tfc_op tfc_op_LookupTableFindV2 = {.flags = READS, .shape = find_shape, .run = find_run};

static TF_Code size_run(const tfc_call *k) {
    tfc_table *table;
    TFC_TRY(tfc_input_table(k, 0, TFC_NO_DTYPE, TFC_NO_DTYPE, &table));
    tfc_tensor_set_int(k->out[0], 0, (int64_t)table->entries.count);
    return TF_OK;
}

const tfc_op tfc_op_LookupTableSize = {.flags = TFC_OP_ONLY_READS, .shape = tfc_scalar_shapes, .run = size_run};
const tfc_op tfc_op_LookupTableSizeV2 = {.flags = TFC_OP_ONLY_READS, .shape = tfc_scalar_shapes, .run = size_run};

static TF_Code output_column(const tfc_call *k, int output, const tfc_column *column, size_t count, tfc_shape row) {
    tfc_shape shape;
    TFC_TRY(tfc_concat_shapes(TFC_SHAPES_IN(k), TFC_SHAPE((int64_t)count), row, &shape));
    return tfc_tensor_from(column->dtype, shape, column->rows ? column->rows->data : NULL, &k->out[output], k->status);
}

static TF_Code export_run(const tfc_call *k) {
    tfc_table *table;
    TFC_TRY(tfc_input_table(k, 0, k->out_facts[0].dtype, k->out_facts[1].dtype, &table));
    TFC_TRY(require_filled(k, table, TF_ABORTED));
    if (table->kind == TFC_DENSE_TABLE)
        return tfc_dense_table_export(k, table);
    TFC_TRY(output_column(k, 0, &table->entries.keys, table->entries.count, table->key_shape));
    return output_column(k, 1, &table->entries.values, table->entries.count, table->value_shape);
}

/* As TensorFlow declares it, though a dense table's keys are a matrix. */
static TF_Code old_export_shape(tfc_infer *c) {
    return c->trusts_declarations ? tfc_set_output_shape(c, 0, TFC_SHAPE(TFC_UNKNOWN)) : TF_OK;
}

const tfc_op tfc_op_LookupTableExport = {.flags = READS, .shape = old_export_shape, .run = export_run};
const tfc_op tfc_op_LookupTableExportV2 = {.flags = READS, .run = export_run};

static TF_Code require_mutable(const tfc_call *k, const tfc_table *table) {
    if (table->kind == TFC_FIXED_TABLE)
        return tfc_fail(k->status, TF_UNIMPLEMENTED, "table '%s' can be initialized, but not changed",
                        table->resource.name);
    return TF_OK;
}

static TF_Code check_pairs(const tfc_call *k, const tfc_table *table, size_t *count) {
    tfc_shape shape;
    TFC_TRY(check_keys(k, table, count, &shape));
    if (!tfc_shape_equal(k->in[2]->shape, shape))
        return tfc_invalid(k, "the values must have shape %s, not %s", TFC_SHAPE_TEXT(shape),
                           TFC_SHAPE_TEXT(k->in[2]->shape));
    return TF_OK;
}

static TF_Code put_pairs(const tfc_call *k, tfc_table *table, size_t count) {
    TFC_TRY(tfc_will_hold(table, k->in[2], k->status));
    return tfc_entries_put_many(&table->entries, count, NULL, k->in[1]->data, k->in[2]->data, k->status);
}

static TF_Code insert_run(const tfc_call *k) {
    tfc_table *table;
    size_t count;
    TFC_TRY(tfc_input_table(k, 0, k->in[1]->dtype, k->in[2]->dtype, &table));
    TFC_TRY(check_pairs(k, table, &count));
    TFC_TRY(require_mutable(k, table));
    if (table->kind == TFC_DENSE_TABLE)
        TFC_TRY(tfc_dense_table_reserve(k, table, count));
    return put_pairs(k, table, count);
}

const tfc_op tfc_op_LookupTableInsert = {.run = insert_run};
const tfc_op tfc_op_LookupTableInsertV2 = {.run = insert_run};

static TF_Code remove_run(const tfc_call *k) {
    tfc_table *table;
    size_t count;
    tfc_shape shape;
    TFC_TRY(tfc_input_table(k, 0, k->in[1]->dtype, TFC_NO_DTYPE, &table));
    TFC_TRY(check_keys(k, table, &count, &shape));
    TFC_TRY(require_mutable(k, table));
    for (size_t i = 0; i < count; i++) {
        size_t row = tfc_entries_find(&table->entries, key_at(table, k->in[1], i));
        if (row != TFC_NO_ROW)
            tfc_entries_remove(&table->entries, row);
    }
    return TF_OK;
}

const tfc_op tfc_op_LookupTableRemoveV2 = {.run = remove_run};

static TF_Code import_run(const tfc_call *k) {
    tfc_table *table;
    size_t count;
    TFC_TRY(tfc_input_table(k, 0, k->in[1]->dtype, k->in[2]->dtype, &table));
    if (table->kind == TFC_DENSE_TABLE)
        return tfc_dense_table_import(k, table);
    TFC_TRY(check_pairs(k, table, &count));
    if (table->kind == TFC_FIXED_TABLE)
        return tfc_fill_table(k, table, k->in[1], k->in[2]);
    tfc_entries_clear(&table->entries);
    return put_pairs(k, table, count);
}

const tfc_op tfc_op_LookupTableImport = {.run = import_run};
const tfc_op tfc_op_LookupTableImportV2 = {.run = import_run};
