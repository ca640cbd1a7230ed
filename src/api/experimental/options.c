/* Ready-made options, and XLA's switches. libtfc compiles nothing, so the switches are only kept to be read back. */
#include "api/handles.h"
#include "format/proto/wire.h"
#include "tensorflow/c/c_api_experimental.h"

static TF_Buffer *buffer_of(tfc_text *message) {
    TF_Status unreported = {TF_OK};
    TF_Buffer *buffer = tfc_new_buffer(TF_OK, message, &unreported);
    tfc_status_clear(&unreported);
    return buffer;
}

TF_Buffer *TF_CreateConfig(unsigned char enable_xla_compilation, unsigned char gpu_memory_allow_growth,
                           unsigned int num_cpu_devices) {
    enum { DEVICE_COUNT = 1, INTER_OP_THREADS = 5, GPU_OPTIONS = 6, GRAPH_OPTIONS = 10 };
    enum { KEY = 1, VALUE = 2, ALLOW_GROWTH = 4, OPTIMIZER_OPTIONS = 3, JIT_LEVEL = 5, JIT_ON = 1, JIT_OFF = -1 };
    tfc_text config = {0};
    const size_t devices = tfc_wire_open(&config, DEVICE_COUNT);
    tfc_wire_put_bytes(&config, KEY, tfc_bytes_of("CPU"));
    tfc_wire_put(&config, &(tfc_wire_field){VALUE, TFC_WIRE_VARINT, (uint64_t)(int32_t)num_cpu_devices});
    tfc_wire_close_exactly(&config, devices);

    tfc_wire_set_varint(&config, INTER_OP_THREADS, 1);

    const size_t gpu = tfc_wire_open(&config, GPU_OPTIONS);
    tfc_wire_set_varint(&config, ALLOW_GROWTH, gpu_memory_allow_growth != 0);
    tfc_wire_close_exactly(&config, gpu);

    const size_t graph = tfc_wire_open(&config, GRAPH_OPTIONS), optimizer = tfc_wire_open(&config, OPTIMIZER_OPTIONS);
    tfc_wire_set_varint(&config, JIT_LEVEL, (uint64_t)(enable_xla_compilation ? JIT_ON : JIT_OFF));
    tfc_wire_close_exactly(&config, optimizer);
    tfc_wire_close_exactly(&config, graph);
    return buffer_of(&config);
}

TF_Buffer *TF_CreateRunOptions(unsigned char enable_full_trace) {
    enum { TRACE_LEVEL = 1, FULL_TRACE = 3 };
    tfc_text options = {0};
    tfc_wire_set_varint(&options, TRACE_LEVEL, enable_full_trace ? FULL_TRACE : 0);
    return buffer_of(&options);
}

static atomic_bool is_lazy = true, is_global_on_cpu, is_automatic, skips_folding;

void TF_EnableXLACompilation(TF_SessionOptions *options, unsigned char enable) {
    (void)options;
    if (enable)
        atomic_store(&is_global_on_cpu, true);
}

unsigned char TF_SetXlaEnableLazyCompilation(unsigned char enable) {
    return atomic_exchange(&is_lazy, enable != 0);
}

unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char enable) {
    return atomic_exchange(&is_global_on_cpu, enable != 0);
}

/* A mode is "fusible", or has a level, as "2" and "single-gpu(1)" have. Levels of 0 and -1 are off. */
void TF_SetXlaAutoJitMode(const char *mode) {
    const char *level = mode ? mode + strcspn(mode, "0123456789") : "";
    const bool is_positive = *level > '0' && (level == mode || level[-1] != '-');
    atomic_store(&is_automatic, is_positive || (mode && strcmp(mode, "fusible") == 0));
}

unsigned char TF_GetXlaAutoJitEnabled(void) {
    return atomic_load(&is_automatic);
}

void TF_SetXlaMinClusterSize(int size) {
    (void)size;
}

void TF_SetXlaConstantFoldingDisabled(unsigned char should_enable) {
    atomic_store(&skips_folding, should_enable != 0);
}

unsigned char TF_GetXlaConstantFoldingDisabled(void) {
    return atomic_load(&skips_folding);
}
