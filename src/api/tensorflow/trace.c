/* Each step is encoded as it ends. A step may stand for several of the graph's nodes, and has the name of one. */
#include "api/tensorflow/trace.h"

#include "api/tensorflow/devices.h"
#include "base/os/clock.h"
#include "format/proto/wire.h"

/* TensorFlow's own limit, for loops that run long. */
enum { MOST_STEPS = 1 << 20 };

/* Field numbers, from the outermost message inward. */
enum { STEP_STATS = 1, DEVICE_STATS = 1, DEVICE_NAME = 1, NODE_STATS = 2 };
enum {
    NODE_NAME = 1,
    START_MICROS,
    OP_END_MICROS = 4,
    END_MICROS,
    LABEL = 8,
    START_NANOS = 13,
    OP_END_NANOS = 15,
    END_NANOS
};

static void record_step(void *context, const tfc_step_report *step) {
    tfc_trace *trace = context;
    if (trace->step_count++ >= MOST_STEPS)
        return;
    tfc_text *out = &trace->metadata;
    const char *name = step->node->name ? step->node->name : "";
    const uint64_t start = (uint64_t)(step->start + trace->clock_offset),
                   duration = (uint64_t)(step->end - step->start);
    const size_t node = tfc_wire_open(out, NODE_STATS);
    tfc_wire_put_bytes(out, NODE_NAME, tfc_bytes_of(name));
    tfc_wire_set_varint(out, START_MICROS, start / 1000);
    tfc_wire_set_varint(out, OP_END_MICROS, duration / 1000);
    tfc_wire_set_varint(out, END_MICROS, duration / 1000);
    const size_t label = tfc_wire_open(out, LABEL); /* Timelines take the op from it. */
    tfc_text_printf(out, "%s = %s()", name, step->node->def->name);
    tfc_wire_close(out, label);
    tfc_wire_set_varint(out, START_NANOS, start);
    tfc_wire_set_varint(out, OP_END_NANOS, duration);
    tfc_wire_set_varint(out, END_NANOS, duration);
    tfc_wire_close(out, node);
}

void tfc_trace_start(tfc_trace *trace, tfc_run_options *options) {
    trace->clock_offset = (int64_t)(tfc_seconds_since_1970() * 1e9) - tfc_nanoseconds();
    trace->stats_mark = tfc_wire_open(&trace->metadata, STEP_STATS);
    trace->device_mark = tfc_wire_open(&trace->metadata, DEVICE_STATS);
    tfc_wire_put_bytes(&trace->metadata, DEVICE_NAME, tfc_bytes_of(TFC_DEVICE_NAME));
    options->observe = record_step;
    options->context = trace;
}

void tfc_trace_finish(tfc_trace *trace) {
    tfc_wire_close(&trace->metadata, trace->device_mark);
    tfc_wire_close(&trace->metadata, trace->stats_mark);
}
