/* Copying and comparing function definitions. */
#include "ir/function_def.h"

/* Keeps its first error, after which it copies nothing more. */
typedef struct copier {
    tfc_region *region;
    TF_Status *status;
    TF_Code code;
} copier;

/* NULL for NULL, and after an error. */
static void *copy_array(copier *c, const void *items, size_t count, size_t size) {
    if (!items || c->code != TF_OK)
        return NULL;
    void *copy = tfc_region_copy(c->region, items, count * size);
    if (!copy)
        c->code = tfc_out_of_memory(c->status);
    return copy;
}

static void deepen_name(copier *c, const char **name) {
    if (*name)
        *name = copy_array(c, *name, strlen(*name), 1);
}

static void deepen_attrs(copier *c, tfc_attrs *attrs) {
    if (c->code == TF_OK)
        c->code = tfc_attrs_copy(c->region, *attrs, attrs, c->status);
}

static const tfc_attr_value *copy_value(copier *c, const tfc_attr_value *value) {
    tfc_attr_value *copy = copy_array(c, value, 1, sizeof *copy);
    if (copy)
        c->code = tfc_attr_value_copy(c->region, value, copy, c->status);
    return copy;
}

static const tfc_arg_def *copy_args(copier *c, const tfc_arg_def *args, int count) {
    tfc_arg_def *copy = copy_array(c, args, (size_t)count, sizeof *copy);
    for (int i = 0; copy && i < count; i++) {
        deepen_name(c, &copy[i].name);
        deepen_name(c, &copy[i].type_attr);
        deepen_name(c, &copy[i].number_attr);
        deepen_name(c, &copy[i].type_list_attr);
    }
    return copy;
}

static void deepen_signature(copier *c, tfc_op_def *signature) {
    deepen_name(c, &signature->name);
    deepen_name(c, &signature->description);
    signature->inputs = copy_args(c, signature->inputs, signature->input_count);
    signature->outputs = copy_args(c, signature->outputs, signature->output_count);
    tfc_attr_def *attrs = copy_array(c, signature->attrs, (size_t)signature->attr_count, sizeof *attrs);
    for (int i = 0; attrs && i < signature->attr_count; i++) {
        deepen_name(c, &attrs[i].name);
        attrs[i].default_value = copy_value(c, attrs[i].default_value);
        attrs[i].allowed = copy_value(c, attrs[i].allowed);
    }
    signature->attrs = attrs;
}

static void deepen_node(copier *c, tfc_node_def *node) {
    deepen_name(c, &node->name);
    deepen_name(c, &node->op);
    deepen_name(c, &node->device);
    deepen_attrs(c, &node->attrs);
    const char **inputs = copy_array(c, node->inputs, (size_t)node->input_count, sizeof *inputs);
    for (int i = 0; inputs && i < node->input_count; i++)
        deepen_name(c, &inputs[i]);
    node->inputs = inputs;
}

static const tfc_name_pair *copy_pairs(copier *c, const tfc_name_pair *pairs, int count) {
    tfc_name_pair *copy = copy_array(c, pairs, (size_t)count, sizeof *copy);
    for (int i = 0; copy && i < count; i++) {
        deepen_name(c, &copy[i].name);
        deepen_name(c, &copy[i].source);
    }
    return copy;
}

TF_Code tfc_function_def_copy(tfc_region *region, const tfc_function_def *function, tfc_function_def *out,
                              TF_Status *status) {
    copier c = {region, status, TF_OK};
    tfc_function_def copy = *function;
    deepen_signature(&c, &copy.signature);
    deepen_attrs(&c, &copy.attrs);

    tfc_attrs *arg_attrs = copy_array(&c, copy.arg_attrs, (size_t)copy.signature.input_count, sizeof *arg_attrs);
    for (int i = 0; arg_attrs && i < copy.signature.input_count; i++)
        deepen_attrs(&c, &arg_attrs[i]);
    copy.arg_attrs = arg_attrs;

    tfc_node_def *nodes = copy_array(&c, copy.nodes, (size_t)copy.node_count, sizeof *nodes);
    for (int i = 0; nodes && i < copy.node_count; i++)
        deepen_node(&c, &nodes[i]);
    copy.nodes = nodes;

    copy.results = copy_pairs(&c, copy.results, copy.result_count);
    copy.control_results = copy_pairs(&c, copy.control_results, copy.control_result_count);
    if (c.code == TF_OK)
        *out = copy;
    return c.code;
}

static bool names_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool args_equal(const tfc_arg_def *a, const tfc_arg_def *b, int count) {
    for (int i = 0; i < count; i++)
        if (!names_equal(a[i].name, b[i].name) || a[i].type != b[i].type || a[i].is_ref != b[i].is_ref ||
            !names_equal(a[i].type_attr, b[i].type_attr) || !names_equal(a[i].number_attr, b[i].number_attr) ||
            !names_equal(a[i].type_list_attr, b[i].type_list_attr))
            return false;
    return true;
}

static bool signatures_equal(const tfc_op_def *a, const tfc_op_def *b) {
    return a->input_count == b->input_count && a->output_count == b->output_count && a->attr_count == b->attr_count &&
           args_equal(a->inputs, b->inputs, a->input_count) && args_equal(a->outputs, b->outputs, a->output_count);
}

static bool nodes_equal(const tfc_node_def *a, const tfc_node_def *b) {
    if (!names_equal(a->name, b->name) || !names_equal(a->op, b->op) || a->input_count != b->input_count)
        return false;
    for (int i = 0; i < a->input_count; i++)
        if (!names_equal(a->inputs[i], b->inputs[i]))
            return false;
    return tfc_attrs_equal(a->attrs, b->attrs);
}

/* Files hold these as maps, in any order; the search starts where an equal order would have the pair. */
static bool pairs_equal(const tfc_name_pair *a, const tfc_name_pair *b, int count) {
    for (int i = 0; i < count; i++) {
        int j = i;
        while (!names_equal(a[i].name, b[j].name))
            if ((j = (j + 1) % count) == i)
                return false;
        if (!names_equal(a[i].source, b[j].source))
            return false;
    }
    return true;
}

bool tfc_function_def_equal(const tfc_function_def *a, const tfc_function_def *b) {
    if (!signatures_equal(&a->signature, &b->signature) || !tfc_attrs_equal(a->attrs, b->attrs) ||
        a->node_count != b->node_count || a->result_count != b->result_count ||
        a->control_result_count != b->control_result_count)
        return false;
    for (int i = 0; i < a->node_count; i++)
        if (!nodes_equal(&a->nodes[i], &b->nodes[i]))
            return false;
    return pairs_equal(a->results, b->results, a->result_count) &&
           pairs_equal(a->control_results, b->control_results, a->control_result_count);
}
