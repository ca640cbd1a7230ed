/* Parsing examples. One pass finds the wanted features; then each column is measured, allocated and filled. */
#include "ops/parse/example.h"

#include "compute/held_tensors.h"
#include "compute/sparse.h"
#include "compute/strided.h"
#include "compute/strings.h"
#include "compute/temporary.h"
#include "ops/parse/example_wire.h"

/* ---- Finding features ---- */

/* Notes each wanted entry of the map in field `number`. Of entries with one key, the last counts. */
static bool find_in_map(const tfc_example_plan *plan, tfc_bytes example, uint32_t number, tfc_bytes *found,
                        size_t column_step) {
    tfc_field_reader maps = {example};
    tfc_bytes map, entry, key, value;
    while (tfc_next_field(&maps, number, &map)) {
        tfc_field_reader entries = {map};
        while (tfc_next_field(&entries, TFC_EXAMPLE_ITEM, &entry)) {
            if (!tfc_read_map_entry(entry, &key, &value))
                return false;
            const tfc_example_column *column = tfc_map_get(&plan->by_key[number == TFC_EXAMPLE_FEATURE_LISTS], key);
            if (column)
                found[(size_t)(column - plan->columns) * column_step] = value;
        }
        if (entries.is_malformed)
            return false;
    }
    return !maps.is_malformed;
}

/* A row for each column and a place for each example, with NULL data where a feature is missing. */
static TF_Code find_features(const tfc_call *k, const tfc_example_plan *plan, tfc_bytes **out) {
    size_t examples = k->in[0]->count;
    tfc_bytes *found = *out = tfc_region_alloc(k->scratch, examples, plan->count * sizeof *found);
    if (!found)
        return tfc_out_of_memory(k->status);
    for (size_t i = 0; i < examples; i++) {
        tfc_bytes example = tfc_string_at(k->in[0], i);
        if (!find_in_map(plan, example, TFC_EXAMPLE_FEATURES, found + i, examples) ||
            (plan->is_sequence && !find_in_map(plan, example, TFC_EXAMPLE_FEATURE_LISTS, found + i, examples)))
            return tfc_invalid(k, "input %zu is not a serialized tf.train.%s", i,
                               plan->is_sequence ? "SequenceExample" : "Example");
    }
    return TF_OK;
}

/* ---- Measuring a column ---- */

/* A column is examples, which have steps, which have values. Outside a list, each example has one step. */
typedef struct measured {
    const tfc_example_column *column;
    const tfc_bytes *found;    /* For each example. */
    const tfc_bytes *features; /* For each step. */
    tfc_splits steps, values;
    int64_t most_steps, most_values;
} measured;

static TF_Code blame(const tfc_call *k, const measured *m, size_t example) {
    return tfc_add_context(k->status, "feature '%.*s' of example %zu", TFC_BYTES_ARGS(m->column->key), example);
}

/* With `features` NULL it only counts. */
static TF_Code list_steps(const tfc_call *k, measured *m, int64_t *splits, tfc_bytes *features) {
    for (size_t example = 0; example < m->steps.rows; example++) {
        tfc_field_reader list = {m->found[example]};
        int64_t end = splits[example];
        for (tfc_bytes feature; tfc_next_field(&list, TFC_EXAMPLE_ITEM, &feature); end++)
            if (features)
                features[end] = feature;
        if (list.is_malformed)
            return tfc_invalid(k, "the list '%.*s' of example %zu is malformed", TFC_BYTES_ARGS(m->column->key),
                               example);
        splits[example + 1] = end;
        m->most_steps = TFC_MAX(m->most_steps, end - splits[example]);
    }
    return TF_OK;
}

static TF_Code find_steps(const tfc_call *k, measured *m) {
    size_t examples = k->in[0]->count;
    int64_t *splits;
    TFC_TRY(tfc_new_iota(k, examples + 1, &splits));
    m->steps = (tfc_splits){examples, splits};
    if (!m->column->is_list) {
        m->features = m->found;
        m->most_steps = 1;
        return TF_OK;
    }
    TFC_TRY(list_steps(k, m, splits, NULL));
    tfc_bytes *features = tfc_scratch(k, (size_t)splits[examples], sizeof *features);
    m->features = features;
    return features ? list_steps(k, m, splits, features) : TF_RESOURCE_EXHAUSTED;
}

static TF_Code count_values(const tfc_call *k, measured *m) {
    size_t steps = (size_t)m->steps.at[m->steps.rows];
    int64_t *splits;
    TFC_TRY(tfc_new_splits(k, steps, &splits));
    m->values = (tfc_splits){steps, splits};
    for (size_t example = 0; example < m->steps.rows; example++) {
        for (int64_t step = m->steps.at[example]; step < m->steps.at[example + 1]; step++) {
            size_t count;
            if (tfc_read_feature(m->features[step], m->column->dtype, NULL, &count, k->status) != TF_OK)
                return blame(k, m, example);
            splits[step + 1] = splits[step] + (int64_t)count;
            m->most_values = TFC_MAX(m->most_values, (int64_t)count);
        }
    }
    return TF_OK;
}

/* ---- Writing a column ---- */

static TF_Code store_step(const tfc_call *k, const measured *m, size_t step, size_t offset) {
    void *values = tfc_tensor_at(k->out[m->column->outputs[0]], offset);
    return tfc_read_feature(m->features[step], m->column->dtype, values, &(size_t){0}, k->status);
}

static TF_Code output_values(const tfc_call *k, const measured *m) {
    TFC_TRY(tfc_new_output(k, m->column->outputs[0], TFC_SHAPE(m->values.at[m->values.rows])));
    for (size_t step = 0; step < m->values.rows; step++)
        TFC_TRY(store_step(k, m, step, (size_t)m->values.at[step]));
    return TF_OK;
}

static TF_Code output_ragged(const tfc_call *k, const measured *m) {
    int outer = m->column->outputs[1];
    if (k->in[0]->shape.rank > 0)
        TFC_TRY(tfc_output_splits(k, outer, m->column->is_list ? m->steps : m->values));
    else
        TFC_TRY(tfc_tensor_zeros(k->out_facts[outer].dtype, k->out_facts[outer].shape, &k->out[outer], k->status));
    if (m->column->is_list)
        TFC_TRY(tfc_output_splits(k, m->column->outputs[2], m->values));
    return output_values(k, m);
}

/* Stores the coordinates that the column has, and returns how many those are. */
static int put_coordinates(const tfc_call *k, const measured *m, int64_t example, int64_t step, int64_t value,
                           int64_t *to) {
    int rank = 0;
    if (k->in[0]->shape.rank > 0)
        to[rank++] = example;
    if (m->column->is_list)
        to[rank++] = step;
    to[rank++] = value;
    return rank;
}

static TF_Code output_sparse(const tfc_call *k, const measured *m) {
    int64_t dims[3], *index;
    int rank = put_coordinates(k, m, (int64_t)m->steps.rows, m->most_steps, m->most_values, dims);
    tfc_sparse_ports ports = {m->column->outputs[1], TFC_NO_PORT, m->column->outputs[2]};
    TFC_TRY(tfc_new_sparse_outputs(k, ports, (size_t)m->values.at[m->values.rows], (tfc_shape){rank, dims}, &index));
    for (size_t example = 0; example < m->steps.rows; example++)
        for (int64_t first = m->steps.at[example], step = first; step < m->steps.at[example + 1]; step++)
            for (size_t i = 0; i < tfc_row_length(m->values, (size_t)step); i++)
                index += put_coordinates(k, m, (int64_t)example, step - first, (int64_t)i, index);
    return output_values(k, m);
}

/* A step takes up `room` elements from `offset` on. */
static TF_Code store_dense_step(const tfc_call *k, const measured *m, size_t step, size_t offset, size_t room) {
    const tfc_example_column *column = m->column;
    const tfc_tensor *fallback = column->is_list ? NULL : k->in[column->default_input];
    tfc_tensor *out = k->out[column->outputs[0]];
    size_t count = tfc_row_length(m->values, step);
    bool is_padded = fallback && tfc_feature_varies(column);
    if (fallback && !is_padded && m->features[step].size == 0) {
        if (fallback->count == 0 && room > 0)
            return tfc_invalid(k, "it is missing, and has no default");
        return tfc_copy_elements(out->dtype, tfc_tensor_at(out, offset), fallback->data, room, k->status);
    }
    if (is_padded ? count > room || (count > 0 && count % (size_t)column->unit != 0) : count != room)
        return tfc_invalid(k, "its %zu values do not fit the shape %s", count, TFC_SHAPE_TEXT(column->shape));
    if (is_padded && count < room)
        TFC_TRY(tfc_fill(k, out->dtype, tfc_tensor_at(out, offset + count), fallback->data, room - count));
    return store_step(k, m, step, offset);
}

/* The shape function left at most one dimension open: that of the steps, or of features that vary. */
static TF_Code new_dense_output(const tfc_call *k, const measured *m, size_t *room) {
    const tfc_example_column *column = m->column;
    tfc_shape shape = k->out_facts[column->outputs[0]].shape;
    int64_t units = 1, *dims;
    if (tfc_feature_varies(column))
        units = column->unit ? m->most_values / column->unit : 0;
    TFC_TRY(tfc_new_ints(k, (size_t)shape.rank, &dims));
    for (int axis = 0; axis < shape.rank; axis++)
        dims[axis] = shape.dims[axis] != TFC_UNKNOWN ? shape.dims[axis] : column->is_list ? m->most_steps : units;
    *room = (size_t)(units * column->unit);
    return tfc_new_output(k, column->outputs[0], (tfc_shape){shape.rank, dims});
}

static TF_Code output_dense(const tfc_call *k, const measured *m) {
    const tfc_example_column *column = m->column;
    size_t room;
    TFC_TRY(new_dense_output(k, m, &room));
    tfc_tensor *out = k->out[column->outputs[0]];
    if (column->is_list)
        tfc_clear_elements(out->dtype, out->data, out->count);
    for (size_t example = 0; example < m->steps.rows; example++) {
        if (column->is_list && !column->may_be_missing && !m->found[example].data)
            return tfc_invalid(k, "example %zu lacks the list '%.*s'", example, TFC_BYTES_ARGS(column->key));
        size_t offset = example * (size_t)m->most_steps * room;
        for (int64_t step = m->steps.at[example]; step < m->steps.at[example + 1]; step++, offset += room)
            if (store_dense_step(k, m, (size_t)step, offset, room) != TF_OK)
                return blame(k, m, example);
    }
    if (column->outputs[1] == TFC_NO_PORT)
        return TF_OK;
    TFC_TRY(tfc_new_output(k, column->outputs[1], k->in[0]->shape));
    for (size_t example = 0; example < m->steps.rows; example++)
        tfc_tensor_set_int(k->out[column->outputs[1]], example, (int64_t)tfc_row_length(m->steps, example));
    return TF_OK;
}

TF_Code tfc_parse_examples(const tfc_call *k) {
    static TF_Code (*const output[])(const tfc_call *, const measured *) = {
        [TFC_COLUMN_SPARSE] = output_sparse, [TFC_COLUMN_DENSE] = output_dense, [TFC_COLUMN_RAGGED] = output_ragged};
    const tfc_example_plan *plan = k->state;
    tfc_bytes *found;
    TFC_TRY(find_features(k, plan, &found));
    for (const tfc_example_column *column = plan->columns; column < plan->columns + plan->count; column++) {
        measured m = {column, found + (size_t)(column->source - plan->columns) * k->in[0]->count};
        TFC_TRY(find_steps(k, &m));
        TFC_TRY(count_values(k, &m));
        TFC_TRY(output[column->layout](k, &m));
    }
    return TF_OK;
}
