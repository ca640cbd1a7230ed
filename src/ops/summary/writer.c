/* The ops of tf.summary that write event files for TensorBoard. Each event reaches the file before its op returns, so
 * there is no queue to flush or to lose, and a writer is only a path. */
#include "compute/resources.h"
#include "format/checkpoint/crc32c.h"
#include "format/file.h"
#include "ops/summary/values.h"

enum { WRITER, STEP };
enum { EVENT_TIME = 1, EVENT_STEP, EVENT_FILE_VERSION, EVENT_GRAPH, EVENT_SUMMARY };

typedef struct summary_writer {
    tfc_resource resource;
    char *path; /* NULL unless it is open. */
} summary_writer;

static void finish_writer(tfc_object *object) {
    tfc_free(((summary_writer *)object)->path);
    tfc_resource_finish(object);
}

static const tfc_object_class writer_class = {"summary writer", sizeof(summary_writer), finish_writer};

static TF_Code handle_run(const tfc_call *k) {
    summary_writer *writer;
    if (tfc_attr_is(k->attrs, "shared_name", TFC_ANONYMOUS_NAME))
        return tfc_output_new_resource(k, &writer_class, &writer);
    return tfc_output_named_resource(k, &writer_class, tfc_attr_string(k->attrs, "shared_name"), &writer);
}

const tfc_op tfc_op_SummaryWriter = {.flags = TFC_OP_MAKES_OUTPUTS, .shape = tfc_handle_shape, .run = handle_run};

static TF_Code lock_open_writer(const tfc_call *k, summary_writer **writer) {
    TFC_TRY(tfc_lock_input(k, WRITER, &writer_class, writer));
    if (!(*writer)->path)
        return tfc_fail(k->status, TF_NOT_FOUND, "the summary writer has not been created, or has been closed");
    return TF_OK;
}

static void put_checksum(tfc_text *record, tfc_bytes bytes) {
    tfc_wire_put_fixed(record, sizeof(uint32_t), tfc_crc32c_mask(tfc_crc32c(0, bytes.data, bytes.size)));
}

/* An event file is in the TFRecord format. */
static TF_Code append_record(const tfc_call *k, const char *path, tfc_bytes event) {
    tfc_text *record;
    TFC_TRY(tfc_scratch_text(k, &record));
    tfc_wire_put_fixed(record, sizeof(uint64_t), event.size);
    put_checksum(record, tfc_text_bytes(record));
    tfc_text_append_bytes(record, event);
    put_checksum(record, event);
    if (record->failed)
        return tfc_out_of_memory(k->status);
    return tfc_append_file(k->runtime->files, path, tfc_text_bytes(record), k->status);
}

/* An event of the present time, whose content is `payload` as that field. */
static TF_Code append_event(const tfc_call *k, const char *path, int64_t step, uint32_t field, tfc_bytes payload) {
    tfc_text *event;
    TFC_TRY(tfc_scratch_text(k, &event));
    tfc_wire_set_double(event, EVENT_TIME, tfc_seconds_since_1970());
    tfc_wire_set_varint(event, EVENT_STEP, (uint64_t)step);
    tfc_wire_put_bytes(event, field, payload);
    return event->failed ? tfc_out_of_memory(k->status) : append_record(k, path, tfc_text_bytes(event));
}

/* TensorBoard reads the files with "tfevents" in their names, in the order of those names. */
static TF_Code name_event_file(const tfc_call *k, tfc_bytes folder, tfc_bytes suffix, const char **path) {
    static atomic_uint serial;
    tfc_text *name;
    TFC_TRY(tfc_scratch_text(k, &name));
    tfc_text_append_bytes(name, folder.size > 0 ? folder : tfc_bytes_of("."));
    tfc_text_printf(name, "/events.out.tfevents.%017.6f.%u%s", tfc_seconds_since_1970(), atomic_fetch_add(&serial, 1),
                    suffix.size == 0 || suffix.data[0] == '.' ? "" : ".");
    tfc_text_append_bytes(name, suffix);
    return name->failed ? tfc_out_of_memory(k->status)
                        : tfc_path_from_bytes(k->scratch, tfc_text_bytes(name), path, k->status);
}

static TF_Code create_run(const tfc_call *k) {
    enum { FOLDER = 1, SUFFIX = 4 };
    summary_writer *writer;
    TFC_TRY(tfc_lock_input(k, WRITER, &writer_class, &writer));
    if (writer->path)
        return TF_OK;
    const char *path;
    TFC_TRY(name_event_file(k, tfc_string_at(k->in[FOLDER], 0), tfc_string_at(k->in[SUFFIX], 0), &path));
    TFC_TRY(append_event(k, path, 0, EVENT_FILE_VERSION, tfc_bytes_of("brain.Event:2")));
    TFC_TRY(tfc_resolve_path(k->scratch, path, &path, k->status)); /* The host may change its working folder. */
    writer->path = tfc_strdup(path);
    return writer->path ? TF_OK : tfc_out_of_memory(k->status);
}

static TF_Code flush_run(const tfc_call *k) {
    summary_writer *writer;
    return lock_open_writer(k, &writer);
}

static TF_Code close_run(const tfc_call *k) {
    summary_writer *writer;
    TFC_TRY(lock_open_writer(k, &writer));
    tfc_free(writer->path);
    writer->path = NULL;
    return TF_OK;
}

static TF_Code import_run(const tfc_call *k) {
    const tfc_bytes event = tfc_string_at(k->in[1], 0);
    summary_writer *writer;
    TFC_TRY(lock_open_writer(k, &writer));
    if (!tfc_wire_is_message(event))
        return tfc_fail(k->status, TF_DATA_LOSS, "the input is not an encoded Event");
    return append_record(k, writer->path, event);
}

static TF_Code scalars_shape(tfc_infer *c) {
    return tfc_when_run(c, tfc_require_scalars(c, 0, c->input_count));
}

const tfc_op tfc_op_CreateSummaryFileWriter = {.shape = scalars_shape, .run = create_run};
const tfc_op tfc_op_FlushSummaryWriter = {.shape = scalars_shape, .run = flush_run};
const tfc_op tfc_op_CloseSummaryWriter = {.shape = scalars_shape, .run = close_run};
const tfc_op tfc_op_ImportEvent = {.shape = scalars_shape, .run = import_run};

/* ---- The ops that write an event for a step ---- */

typedef struct event_kind {
    uint32_t field;
    unsigned tensor_inputs; /* A bit for each input that need not be a scalar. */
    TF_Code (*append)(const tfc_call *k, tfc_text *content);
} event_kind;

static TF_Code write_shape(tfc_infer *c) {
    const event_kind *kind = c->data;
    for (int i = 0; i < c->input_count; i++)
        if (!(kind->tensor_inputs >> i & 1))
            TFC_TRY(tfc_when_run(c, tfc_require_rank(c, i, 0)));
    return TF_OK;
}

static TF_Code write_run(const tfc_call *k) {
    const event_kind *kind = k->data;
    tfc_text *content;
    TFC_TRY(tfc_scratch_text(k, &content));
    TFC_TRY(kind->append(k, content));
    if (content->failed)
        return tfc_out_of_memory(k->status);
    summary_writer *writer;
    TFC_TRY(lock_open_writer(k, &writer));
    return append_event(k, writer->path, tfc_tensor_int(k->in[STEP], 0), kind->field, tfc_text_bytes(content));
}

/* The inputs that follow the step, in all of these ops but WriteSummary and those that take encoded messages. */
enum { TAG = STEP + 1, TENSOR, OPTION };

static TF_Code append_scalar(const tfc_call *k, tfc_text *summary) {
    if (k->in[TENSOR]->count == 0)
        return tfc_invalid(k, "the value is empty");
    tfc_summarize_scalar(tfc_string_at(k->in[TAG], 0), tfc_tensor_real(k->in[TENSOR], 0), summary);
    return TF_OK;
}

static TF_Code append_histogram(const tfc_call *k, tfc_text *summary) {
    return tfc_summarize_histogram(k, tfc_string_at(k->in[TAG], 0), k->in[TENSOR], summary);
}

static TF_Code append_images(const tfc_call *k, tfc_text *summary) {
    return tfc_summarize_images(k, tfc_string_at(k->in[TAG], 0), k->in[TENSOR], k->in[OPTION], summary);
}

static TF_Code append_audio(const tfc_call *k, tfc_text *summary) {
    const float sample_rate = *(const float *)k->in[OPTION]->data;
    return tfc_summarize_audio(k, tfc_string_at(k->in[TAG], 0), k->in[TENSOR], sample_rate, summary);
}

enum { CONTENT = STEP + 1, CONTENT_TAG, CONTENT_METADATA };

static TF_Code append_tensor(const tfc_call *k, tfc_text *summary) {
    const tfc_bytes metadata = tfc_string_at(k->in[CONTENT_METADATA], 0);
    return tfc_summarize_tensor(k, TFC_VALUE_TAG, tfc_string_at(k->in[CONTENT_TAG], 0), k->in[CONTENT],
                                metadata.size > 0 ? &metadata : NULL, summary);
}

/* Messages that follow one another read as one. */
static TF_Code append_encoded(const tfc_call *k, tfc_text *message) {
    for (size_t i = 0; i < k->in[CONTENT]->count; i++) {
        const tfc_bytes part = tfc_string_at(k->in[CONTENT], i);
        if (!tfc_wire_is_message(part))
            return tfc_fail(k->status, TF_DATA_LOSS, "the input is not an encoded protobuf message");
        tfc_text_append_bytes(message, part);
    }
    return TF_OK;
}

#define WRITE_OP(...)                                                                                                  \
    {                                                                                                                  \
        .shape = write_shape, .run = write_run, .data = &(const event_kind) {                                          \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
    }

const tfc_op tfc_op_WriteScalarSummary = WRITE_OP(EVENT_SUMMARY, 1 << TENSOR, append_scalar);
const tfc_op tfc_op_WriteHistogramSummary = WRITE_OP(EVENT_SUMMARY, 1 << TENSOR, append_histogram);
const tfc_op tfc_op_WriteImageSummary = WRITE_OP(EVENT_SUMMARY, 1 << TENSOR | 1 << OPTION, append_images);
const tfc_op tfc_op_WriteAudioSummary = WRITE_OP(EVENT_SUMMARY, 1 << TENSOR, append_audio);
const tfc_op tfc_op_WriteSummary = WRITE_OP(EVENT_SUMMARY, 1 << CONTENT, append_tensor);
const tfc_op tfc_op_WriteRawProtoSummary = WRITE_OP(EVENT_SUMMARY, 1 << CONTENT, append_encoded);
const tfc_op tfc_op_WriteGraphSummary = WRITE_OP(EVENT_GRAPH, 0, append_encoded);
