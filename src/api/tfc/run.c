/* Running a tfc_model by signature: on tensors, or prepared, on the caller's buffers. */
#include "api/tensorflow/session.h"
#include "api/tfc/model.h"

static TF_Code require_arrays(const void *inputs, const void *outputs, const tfc_request *request, TF_Status *status) {
    if ((request->feed_count > 0 && !inputs) || (request->fetch_count > 0 && !outputs))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the array of inputs or outputs is NULL");
    return TF_OK;
}

typedef struct run {
    tfc_model *model;
    const tfc_signature *signature;
    tfc_region region;
    tfc_request request;
    tfc_output *ends;
    TF_Status *status;
} run;

static TF_Code run_session(const run *r, tfc_tensor *const *inputs, tfc_tensor **outputs,
                           const tfc_run_options *options, TF_Status *status) {
    tfc_budget *outer = tfc_budget_enter(r->model->budget);
    TF_Code code =
        tfc_session_run(r->model->session, &r->request, (const tfc_tensor *const *)inputs, outputs, options, status);
    tfc_budget_leave(outer, status);
    return code == TF_OK ? TF_OK : tfc_blame_inputs(r->model, r->signature, &r->request, inputs, status);
}

static TF_Code run_values(run *r, const tfc_value *inputs, tfc_value *outputs, const tfc_run_options *options) {
    int feed_count = r->request.feed_count;
    int fetch_count = r->request.fetch_count;
    TFC_TRY(require_arrays(inputs, outputs, &r->request, r->status));
    tfc_tensor **tensors = tfc_region_new(&r->region, tfc_tensor *, (size_t)feed_count + (size_t)fetch_count);
    TF_Tensor **results = tfc_region_new(&r->region, TF_Tensor *, (size_t)fetch_count);
    if (!tensors || !results)
        return tfc_out_of_memory(r->status);
    for (int i = 0; i < feed_count; i++) {
        if (!inputs[i].tensor)
            return tfc_fail(r->status, TF_INVALID_ARGUMENT, "the tensor for input %d is NULL", i);
        tensors[i] = inputs[i].tensor->tensor;
        TFC_TRY(tfc_model_find(r->model, r->signature, true, inputs[i].key, i, &r->ends[i], r->status));
    }
    for (int i = 0; i < fetch_count; i++)
        TFC_TRY(tfc_model_find(r->model, r->signature, false, outputs[i].key, i, &r->ends[feed_count + i], r->status));
    if (r->model->repeats_inputs)
        TFC_TRY(tfc_merge_repeated_feeds(&r->request, r->ends, tensors, r->status));
    TFC_TRY(run_session(r, tensors, tensors + feed_count, options, r->status));
    TFC_TRY(tfc_api_outputs(fetch_count, tensors + feed_count, results, r->status));
    for (int i = 0; i < fetch_count; i++)
        outputs[i].tensor = results[i];
    return TF_OK;
}

void tfc_model_run_with(tfc_model *model, const char *signature_key, const tfc_value *inputs, int input_count,
                        tfc_value *outputs, int output_count, const tfc_run_options *options, TF_Status *status) {
    for (int i = 0; outputs && i < output_count; i++)
        outputs[i].tensor = NULL;
    run r = {model, tfc_model_signature(model, signature_key, status), .status = status};
    if (r.signature && tfc_new_request(&r.region, input_count, output_count, &r.request, &r.ends, status) == TF_OK)
        run_values(&r, inputs, outputs, options);
    tfc_region_free(&r.region);
}

void tfc_model_run(tfc_model *model, const char *signature, const tfc_value *inputs, int input_count,
                   tfc_value *outputs, int output_count, TF_Status *status) {
    tfc_model_run_with(model, signature, inputs, input_count, outputs, output_count, NULL, status);
}

static_assert(sizeof(atomic_bool) == sizeof(bool), "the public header cannot say _Atomic, since C++ includes it");

void tfc_model_run_cancellable(tfc_model *model, const char *signature, const tfc_value *inputs, int input_count,
                               tfc_value *outputs, int output_count, const tfc_cancellation *cancellation,
                               TF_Status *status) {
    const tfc_run_options options = {.is_cancelled =
                                         cancellation ? (const atomic_bool *)&cancellation->is_cancelled : NULL};
    tfc_model_run_with(model, signature, inputs, input_count, outputs, output_count, &options, status);
}

void tfc_cancel(tfc_cancellation *cancellation) {
    if (cancellation)
        atomic_store((atomic_bool *)&cancellation->is_cancelled, true);
}

struct tfc_prepared {
    run run;
    tfc_tensor **buffers; /* The inputs and then the outputs. Each run points them at the caller's memory. */
    tfc_tensor **results; /* Room for a run's outputs, until they have been copied there. */
    tfc_frame *frame;
};

static TF_Code describe_buffer(tfc_prepared *call, const tfc_port *port, bool is_input, int position) {
    run *r = &call->run;
    int index = is_input ? position : r->request.feed_count + position;
    TFC_TRY(tfc_model_find(r->model, r->signature, is_input, port->key, position, &r->ends[index], r->status));
    TF_DataType dtype = tfc_output_fact(r->ends[index])->dtype;
    if (port->dtype != dtype)
        return tfc_fail(r->status, TF_INVALID_ARGUMENT, "it is %s, not %s", tfc_dtype_name(dtype),
                        tfc_dtype_name(port->dtype));
    if (!tfc_dtype_is_plain(dtype))
        return tfc_fail(r->status, TF_INVALID_ARGUMENT, "a %s does not fit in a buffer. Use tfc_model_run",
                        tfc_dtype_name(dtype));
    if (port->rank > 0 && !port->dims)
        return tfc_fail(r->status, TF_INVALID_ARGUMENT, "its dimensions are NULL");
    TFC_TRY(tfc_tensor_wrap(dtype, tfc_api_shape(port->dims, port->rank), NULL, NULL, NULL, &call->buffers[index],
                            r->status));
    return tfc_region_defer(&r->region, tfc_tensor_release, call->buffers[index]) ? TF_OK
                                                                                  : tfc_out_of_memory(r->status);
}

static TF_Code prepare(tfc_prepared *call, const tfc_port *inputs, int input_count, const tfc_port *outputs,
                       int output_count) {
    run *r = &call->run;
    TFC_TRY(tfc_new_request(&r->region, input_count, output_count, &r->request, &r->ends, r->status));
    TFC_TRY(require_arrays(inputs, outputs, &r->request, r->status));
    call->buffers = tfc_region_new(&r->region, tfc_tensor *, (size_t)input_count + (size_t)output_count);
    call->results = tfc_region_new(&r->region, tfc_tensor *, (size_t)output_count);
    call->frame = tfc_frame_new(tfc_session_runtime(r->model->session));
    if (!call->buffers || !call->results || !call->frame)
        return tfc_out_of_memory(r->status);
    for (int i = 0; i < input_count; i++)
        if (describe_buffer(call, &inputs[i], true, i) != TF_OK)
            return tfc_add_context(r->status, "input %d", i);
    for (int i = 0; i < output_count; i++)
        if (describe_buffer(call, &outputs[i], false, i) != TF_OK)
            return tfc_add_context(r->status, "output %d", i);
    return TF_OK;
}

tfc_prepared *tfc_model_prepare(tfc_model *model, const char *signature, const tfc_port *inputs, int input_count,
                                const tfc_port *outputs, int output_count, TF_Status *status) {
    const tfc_signature *found = tfc_model_signature(model, signature, status);
    if (!found)
        return NULL;
    tfc_prepared *call = tfc_calloc(1, sizeof *call);
    if (call)
        call->run = (run){model, found, .status = status};
    if ((call ? prepare(call, inputs, input_count, outputs, output_count) : tfc_out_of_memory(status)) == TF_OK)
        return call;
    tfc_prepared_free(call);
    return NULL;
}

static TF_Code point_at(tfc_tensor *buffer, const void *data, TF_Status *status) {
    if (buffer->count == 0)
        return TF_OK;
    TFC_TRY(tfc_check_buffer(buffer->dtype, data, status));
    buffer->data = (void *)data;
    return TF_OK;
}

/* Nothing is written unless every output fits its buffer. */
static TF_Code deliver(void *context, const tfc_tensor *const *outputs, TF_Status *status) {
    const tfc_prepared *call = context;
    tfc_tensor *const *buffers = call->buffers + call->run.request.feed_count;
    for (int i = 0; i < call->run.request.fetch_count; i++)
        if (outputs[i]->dtype != buffers[i]->dtype || !tfc_shape_equal(outputs[i]->shape, buffers[i]->shape))
            return tfc_fail(status, TF_INVALID_ARGUMENT, "output %d is %s%s, but its buffer is %s%s", i,
                            tfc_dtype_name(outputs[i]->dtype), TFC_SHAPE_TEXT(outputs[i]->shape),
                            tfc_dtype_name(buffers[i]->dtype), TFC_SHAPE_TEXT(buffers[i]->shape));
    for (int i = 0; i < call->run.request.fetch_count; i++)
        tfc_copy(buffers[i]->data, outputs[i]->data, tfc_tensor_bytes(outputs[i]));
    return TF_OK;
}

void tfc_prepared_run(tfc_prepared *call, const void *const *inputs, void *const *outputs, TF_Status *status) {
    if (!tfc_enter(call, "prepared call", status) ||
        require_arrays(inputs, outputs, &call->run.request, status) != TF_OK)
        return;
    const run *r = &call->run;
    int feed_count = r->request.feed_count;
    for (int i = 0; i < feed_count + r->request.fetch_count; i++)
        if (point_at(call->buffers[i], i < feed_count ? inputs[i] : outputs[i - feed_count], status) != TF_OK)
            return;
    const tfc_run_options options = {.frame = call->frame, .deliver = deliver, .context = call};
    run_session(r, call->buffers, call->results, &options, status);
}

void tfc_prepared_free(tfc_prepared *call) {
    if (!call)
        return;
    tfc_frame_free(call->frame);
    tfc_region_free(&call->run.region);
    tfc_free(call);
}
