/* The engine knows tensors, and the caller knows keys. This is where the two differ. */
#include "api/tfc/model.h"
#include "base/map.h"
#include "compute/row_table.h"

TF_Code tfc_note_repeated_inputs(tfc_model *model, TF_Status *status) {
    bool has_memory = true;
    for (int s = 0; has_memory && s < model->signature_count; s++) {
        const tfc_signature *signature = &model->signatures[s];
        tfc_map tensors = {0};
        for (int i = 0; has_memory && i < signature->input_count; i++)
            has_memory = tfc_map_put(&tensors, tfc_bytes_of(signature->inputs[i].tensor), model);
        model->repeats_inputs |= tensors.count < (size_t)signature->input_count;
        tfc_map_free(&tensors);
    }
    return has_memory ? TF_OK : tfc_out_of_memory(status);
}

int tfc_find_feed(const tfc_request *request, tfc_output tensor) {
    for (int i = 0; i < request->feed_count; i++)
        if (tfc_output_equal(request->feeds[i], tensor))
            return i;
    return -1;
}

static bool are_equal(const tfc_tensor *a, const tfc_tensor *b) {
    return a->dtype == b->dtype && !tfc_dtype_is(a->dtype, TFC_OBJECTS) && tfc_shape_equal(a->shape, b->shape) &&
           tfc_same_elements(a->dtype, a->data, b->data, a->count);
}

TF_Code tfc_merge_repeated_feeds(tfc_request *request, tfc_output *feeds, tfc_tensor **values, TF_Status *status) {
    const int given = request->feed_count;
    request->feed_count = 0;
    for (int i = 0; i < given; i++) {
        const int earlier = tfc_find_feed(request, feeds[i]);
        if (earlier < 0) {
            feeds[request->feed_count] = feeds[i];
            values[request->feed_count++] = values[i];
        } else if (!are_equal(values[earlier], values[i])) {
            return tfc_fail(status, TF_INVALID_ARGUMENT,
                            "two keys of the signature stand for '%s:%d', and were given different values",
                            feeds[i].node->name, feeds[i].index);
        }
    }
    return TF_OK;
}

static bool is_as_declared(const tfc_tensor *value, const tfc_port *port) {
    bool suits = value->dtype == port->dtype && (port->rank < 0 || port->rank == value->shape.rank);
    for (int i = 0; suits && i < port->rank; i++)
        suits = port->dims[i] < 0 || port->dims[i] == value->shape.dims[i];
    return suits;
}

TF_Code tfc_blame_inputs(const tfc_model *model, const tfc_signature *signature, const tfc_request *request,
                         tfc_tensor *const *values, TF_Status *status) {
    if (status->code != TF_INVALID_ARGUMENT)
        return status->code;
    TF_Status ignored = {0};
    tfc_text absent = {0}, misfits = {0};
    int absent_count = 0;
    bool needed_an_absent_one = false; /* The planner names only the first placeholder that it meets. */
    for (int i = 0; i < signature->input_count; i++) {
        const tfc_port *port = &signature->inputs[i];
        tfc_output input;
        if (tfc_model_find(model, signature, true, NULL, i, &input, &ignored) != TF_OK)
            continue;
        const int feed = tfc_find_feed(request, input);
        if (feed < 0 && !tfc_node_is(input.node, "PlaceholderWithDefault")) {
            tfc_text_printf(&absent, "%s'%s'", absent_count++ > 0 ? ", " : "", port->key);
            needed_an_absent_one |= strstr(tfc_status_message(status), input.node->name) != NULL;
        } else if (feed >= 0 && !is_as_declared(values[feed], port)) {
            tfc_text_printf(&misfits, "%sinput '%s' is %s%s, but was given %s%s", misfits.size > 0 ? "; " : "",
                            port->key, tfc_dtype_name(port->dtype),
                            TFC_SHAPE_TEXT(tfc_api_shape(port->dims, port->rank)), tfc_dtype_name(values[feed]->dtype),
                            TFC_SHAPE_TEXT(values[feed]->shape));
        }
    }
    if (needed_an_absent_one)
        tfc_add_context(status, absent_count > 1 ? "inputs %s were not given" : "input %s was not given",
                        tfc_text_bytes(&absent).data);
    else if (misfits.size > 0)
        tfc_add_context(status, "%s", misfits.data);
    tfc_text_free(&absent);
    tfc_text_free(&misfits);
    tfc_status_clear(&ignored);
    return status->code;
}
