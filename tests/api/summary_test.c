/* The summary ops that write event files. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "support/files.h"
#include "wire.h"
#ifndef TFC_ON_REFERENCE
#include "tfc/tfc.h"
#endif

#define CREATE "w = SummaryWriter shared_name=w; create = CreateSummaryFileWriter w \"logs/run\" 10 1000 \"v2\";"

/* CRC-32C, a bit at a time, in the form in which records hold it. */
static uint32_t checksum(const char *bytes, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * size; bit++)
        crc = crc >> 1 ^ ((crc ^ (uint32_t)bytes[bit / 8] >> bit % 8) & 1 ? 0x82f63b78 : 0);
    return (~crc >> 15 | ~crc << 17) + 0xa282ead8;
}

/* Checks the frame of the record at *at, and moves past it. */
static TF_Buffer next_event(const char **at) {
    uint64_t size;
    memcpy(&size, *at, sizeof size);
    const char *event = *at + sizeof size + sizeof(uint32_t);
    assert_memory_equal(*at + sizeof size, &(uint32_t){checksum(*at, sizeof size)}, sizeof(uint32_t));
    assert_memory_equal(event + size, &(uint32_t){checksum(event, (size_t)size)}, sizeof(uint32_t));
    *at = event + size + sizeof(uint32_t);
    return (TF_Buffer){event, (size_t)size};
}

static void events_reach_the_file_in_order(void **state) {
    (void)state;
    test_graph *g = test_graph_new(CREATE "again = CreateSummaryFileWriter w \"other\" 10 1000 \"\";"
                                          "a = WriteScalarSummary w i64[]{3} \"loss\" 0.5;"
                                          "b = WriteSummary w i64[]{-1} str{\"hi\"} \"note\" \"\\x12\\x01n\";"
                                          "c = WriteHistogramSummary w i64[]{4} \"flags\" bool{1,0};"
                                          "d = WriteAudioSummary max_outputs=1 w i64[]{5} \"s\" f32[1,2] 8000.0;"
                                          "e = WriteRawProtoSummary w i64[]{6} str{\"\\x0a\\x00\",\"\\x0a\\x00\"};"
                                          "f = WriteGraphSummary w i64[]{7} \"\\x0a\\x00\";"
                                          "h = ImportEvent w \"\\x10\\x08\";"
                                          "flush = FlushSummaryWriter w; close = CloseSummaryWriter w");
    expect_run(g, "", "^close", "");
    test_graph_free(g);

    glob_t files;
    assert_int_equal(glob("*/run/events.out.tfevents.*.v2", 0, NULL, &files), 0);
    assert_true(files.gl_pathc == 1 && count_test_files(".") == 1);
    size_t size;
    char *file = read_test_file(files.gl_pathv[0], &size);
    static const char *const events[] = {"f3=\"brain.Event:2\"",
                                         "f2=3 f5=(f1=(f1=loss f2=0.5))",
                                         "f2=-1 f5=(f1=(f1=note f8=(f1=7 f2=(f2=(f1=1)) f8=hi) f9=(f2=n)))",
                                         "f1=flags",
                                         "f5=\"audio/wav\"",
                                         "f2=6 f5=(f1=() f1=())",
                                         "f2=7 f4=(f1=())",
                                         "f2=8"};
    const char *at = file;
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        assert_true(at < file + size);
        const TF_Buffer event = next_event(&at);
        assert_true(wire_contains(&event, events[i]));
    }
    assert_ptr_equal(at, file + size);
    free(file);
    globfree(&files);
}

static void a_writer_must_be_open(void **state) {
    (void)state;
    test_graph *g = test_graph_new("v = SummaryWriter shared_name=v; early = WriteScalarSummary v i64[]{1} \"a\" 1.0");
    expect_run_error(g, "", "^early", TF_NOT_FOUND, "");
    test_graph_free(g);
    g = test_graph_new(CREATE "close = CloseSummaryWriter w; late = FlushSummaryWriter w");
    expect_run_error(g, "", "^late", TF_NOT_FOUND, "");
    test_graph_free(g);
    g = test_graph_new(CREATE "damaged = ImportEvent w \"\\x0a\"");
    expect_run_error(g, "", "^damaged", TF_DATA_LOSS, "");
    test_graph_free(g);
}

#ifndef TFC_ON_REFERENCE
static void a_confined_model_writes_no_events(void **state) {
    (void)state;
    test_graph *g = test_graph_new(CREATE "y = Identity 1 ^create");
    TF_Buffer *graph = TF_NewBuffer();
    TF_GraphToGraphDef(g->graph, graph, g->status);
    write_test_file("model.pb", graph->data, graph->length);
    tfc_model *model = tfc_model_open("model.pb", &(tfc_model_options){.confined = true}, g->status);
    expect_ok(g->status);
    tfc_model_run(model, NULL, NULL, 0, &(tfc_value){"y"}, 1, g->status);
    expect_error(g->status, TF_PERMISSION_DENIED, "logs/run");
    assert_int_equal(count_test_files("."), 1);
    tfc_model_close(model);
    TF_DeleteBuffer(graph);
    test_graph_free(g);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(events_reach_the_file_in_order),
        scratch_test(a_writer_must_be_open),
#ifndef TFC_ON_REFERENCE
        scratch_test(a_confined_model_writes_no_events),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
