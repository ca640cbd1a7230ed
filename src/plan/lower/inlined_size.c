/* Each function is counted once, however often it is called. */
#include "plan/lower/inlined_size.h"

#include "base/limits.h"

enum { NODES_AROUND_A_BODY = 2 };

static size_t capped_sum(size_t a, size_t b) {
    return TFC_MIN(a + b, (size_t)TFC_MAX_PLAN_NODES + 1);
}

static size_t size_of_callees(tfc_inlined_sizes *sizes, tfc_library *library, const char *type, tfc_attrs attrs,
                              int depth);

static size_t size_of_function(tfc_inlined_sizes *sizes, tfc_library *library, const char *name, int depth) {
    if (depth > TFC_MAX_CALL_DEPTH || !tfc_library_has_function(library, name))
        return 0;
    size_t *size = tfc_map_get(&sizes->by_name, tfc_bytes_of(name));
    if (size)
        return *size;
    const tfc_function_def *function;
    TF_Status ignored = {0};
    const bool is_found = tfc_library_select_function(library, name, &function, &ignored) == TF_OK;
    tfc_status_clear(&ignored);
    size = tfc_region_new(&sizes->region, size_t, 1);
    const char *key = tfc_region_strdup(&sizes->region, name);
    if (!size || !key || !tfc_map_put(&sizes->by_name, tfc_bytes_of(key), size) || !is_found)
        return 0;
    size_t total = capped_sum(NODES_AROUND_A_BODY, (size_t)function->node_count);
    for (const tfc_node_def *node = function->nodes; node < function->nodes + function->node_count; node++)
        total = capped_sum(total, size_of_callees(sizes, library, node->op, node->attrs, depth + 1));
    return *size = total;
}

static size_t size_of_callees(tfc_inlined_sizes *sizes, tfc_library *library, const char *type, tfc_attrs attrs,
                              int depth) {
    size_t total = size_of_function(sizes, library, type, depth);
    for (int i = 0; i < attrs.count; i++) {
        const tfc_attr_value *value = &attrs.items[i].value;
        for (int j = 0; value->type == TF_ATTR_FUNC && j < value->count; j++)
            total = capped_sum(total, size_of_function(sizes, library, value->funcs[j].name, depth));
    }
    return total;
}

size_t tfc_inlined_size(tfc_inlined_sizes *sizes, const tfc_node *node) {
    return size_of_callees(sizes, node->graph->library, node->def->name, node->attrs, 1);
}

void tfc_inlined_sizes_free(tfc_inlined_sizes *sizes) {
    tfc_map_free(&sizes->by_name);
    tfc_region_free(&sizes->region);
}
