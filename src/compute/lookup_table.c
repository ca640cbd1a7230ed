/* The class of lookup tables, and the way to one from a kernel. */
#include "compute/lookup_table.h"

#include "compute/resources.h"

static void finish(tfc_object *object) {
    tfc_table *table = (tfc_table *)object;
    tfc_entries_clear(&table->entries);
    tfc_tensor_release(table->empty_key);
    tfc_tensor_release(table->deleted_key);
    tfc_resource_finish(object);
}

const tfc_object_class tfc_table_class = {"lookup table", sizeof(tfc_table), finish};

TF_Code tfc_check_table_dtypes(const tfc_call *k, const tfc_table *table, TF_DataType key, TF_DataType value) {
    TF_DataType held_key = table->entries.keys.dtype, held_value = table->entries.values.dtype;
    if ((key && key != held_key) || (value && value != held_value))
        return tfc_invalid(k, "table '%s' maps %s to %s, not %s to %s", table->resource.name, tfc_dtype_name(held_key),
                           tfc_dtype_name(held_value), tfc_dtype_name(key ? key : held_key),
                           tfc_dtype_name(value ? value : held_value));
    return TF_OK;
}

TF_Code tfc_input_table(const tfc_call *k, int input, TF_DataType key_dtype, TF_DataType value_dtype,
                        tfc_table **table) {
    TFC_TRY(tfc_input_resource(k, input, &tfc_table_class, table));
    if (!atomic_load(&(*table)->is_filled))
        TFC_TRY(tfc_lock_resource(k, &(*table)->resource));
    if (!(*table)->kind)
        return tfc_fail(k->status, TF_NOT_FOUND, "table '%s' has not been made", (*table)->resource.name);
    return tfc_check_table_dtypes(k, *table, key_dtype, value_dtype);
}
