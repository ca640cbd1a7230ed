/* A tfc_model's signatures, and the tensors that their keys stand for. */
#include "api/tfc/model.h"

TF_Graph *tfc_model_graph(const tfc_model *model) {
    return model ? (TF_Graph *)tfc_session_graph(model->session) : NULL;
}

uint64_t tfc_model_variable_bytes(const tfc_model *model) {
    return model ? model->variable_bytes : 0;
}

const tfc_signature *tfc_model_signatures(const tfc_model *model, int *count) {
    if (count)
        *count = model ? model->signature_count : 0;
    return model ? model->signatures : NULL;
}

/* Ports and signatures both begin with their key. */
static TF_Code refuse_key(const char *what, const char *key, const void *items, int count, size_t item_size,
                          TF_Status *status) {
    tfc_text keys = {0};
    for (int i = 0; i < count; i++)
        tfc_text_printf(&keys, "%s'%s'", i > 0 ? ", " : "",
                        *(const char *const *)((const char *)items + (size_t)i * item_size));
    tfc_status_set(status, TF_NOT_FOUND, "there is no %s '%s'. The choices are: %s", what, key,
                   count > 0 ? tfc_text_bytes(&keys).data : "none");
    tfc_text_free(&keys);
    return TF_NOT_FOUND;
}

const tfc_signature *tfc_model_signature(const tfc_model *model, const char *key, TF_Status *status) {
    static const tfc_signature no_ports = {""};
    if (!tfc_enter(model, "model", status))
        return NULL;
    if (!key && model->signature_count <= 1)
        return model->signature_count == 1 ? model->signatures : &no_ports;
    key = key ? key : "serving_default";
    for (int i = 0; i < model->signature_count; i++)
        if (strcmp(model->signatures[i].key, key) == 0)
            return &model->signatures[i];
    refuse_key("signature", key, model->signatures, model->signature_count, sizeof(tfc_signature), status);
    return NULL;
}

TF_Code tfc_model_find(const tfc_model *model, const tfc_signature *signature, bool is_input, const char *key,
                       int position, tfc_output *out, TF_Status *status) {
    const tfc_graph *graph = tfc_session_graph(model->session);
    const char *what = is_input ? "input" : "output";
    const tfc_port *ports = is_input ? signature->inputs : signature->outputs;
    int count = is_input ? signature->input_count : signature->output_count;
    if (!key && position >= count)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "%s %d has no key, and the signature has only %d", what, position,
                        count);
    if (position < count && (!key || strcmp(ports[position].key, key) == 0))
        return tfc_find_tensor(graph, ports[position].tensor, out, status);
    for (int i = 0; i < count; i++)
        if (strcmp(ports[i].key, key) == 0)
            return tfc_find_tensor(graph, ports[i].tensor, out, status);
    if (tfc_find_tensor(graph, key, out, status) == TF_OK)
        return TF_OK;
    return refuse_key(what, key, ports, count, sizeof *ports, status);
}

tfc_port tfc_model_input(const tfc_model *model, const char *signature, const char *key, TF_Status *status) {
    const tfc_signature *found = tfc_model_signature(model, signature, status);
    tfc_output tensor;
    if (!found || !tfc_enter(key, "key", status) ||
        tfc_model_find(model, found, true, key, 0, &tensor, status) != TF_OK)
        return (tfc_port){0};
    for (int i = 0; i < found->input_count; i++)
        if (strcmp(found->inputs[i].key, key) == 0)
            return found->inputs[i];
    for (int i = 0; i < found->input_count; i++)
        if (strcmp(found->inputs[i].tensor, key) == 0)
            return found->inputs[i];
    const tfc_fact *fact = tfc_output_fact(tensor);
    return (tfc_port){key, fact->dtype, fact->shape.rank, fact->shape.dims, key};
}

TF_Code tfc_new_request(tfc_region *region, int feed_count, int fetch_count, tfc_request *request, tfc_output **ends,
                        TF_Status *status) {
    if (feed_count < 0 || fetch_count < 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a count of inputs or outputs is negative");
    *ends = tfc_region_new(region, tfc_output, (size_t)feed_count + (size_t)fetch_count);
    if (!*ends)
        return tfc_out_of_memory(status);
    *request = (tfc_request){
        .feed_count = feed_count, .fetch_count = fetch_count, .feeds = *ends, .fetches = *ends + feed_count};
    return TF_OK;
}
