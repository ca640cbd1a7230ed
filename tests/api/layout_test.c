/* Layouts and values that bindings repeat in their own declarations. */

#include "support/expect.h"
#include "tensorflow/c/eager/c_api.h"

enum { WORD = sizeof(void *) };

#define expect_place(type, member, offset) assert_int_equal(offsetof(type, member), offset)

static void structs_have_tensorflows_layout(void **state) {
    (void)state;
    assert_true(sizeof(TF_Output) == 2 * WORD && sizeof(TF_Input) == 2 * WORD && sizeof(TF_Buffer) == 3 * WORD);
    expect_place(TF_Output, index, WORD);
    expect_place(TF_Input, index, WORD);
    expect_place(TF_Buffer, length, WORD);
    expect_place(TF_Buffer, data_deallocator, 2 * WORD);
    expect_place(TF_StringView, len, WORD);
    expect_place(TF_AttrMetadata, type, offsetof(TF_AttrMetadata, list_size) + 8);
    expect_place(TF_AttrMetadata, total_size, sizeof(TF_AttrMetadata) - 8);
    expect_place(TF_WhileParams, cond_output, 3 * WORD);
    expect_place(TF_WhileParams, body_outputs, 7 * WORD);
    expect_place(TF_WhileParams, name, 8 * WORD);
    assert_int_equal(sizeof(TF_TString), 24);
}

static void expect_counting(const int *values, size_t size, int first) {
    for (size_t i = 0; i < size / sizeof *values; i++)
        assert_int_equal(values[i], first + (int)i);
}

static void enums_have_tensorflows_values(void **state) {
    (void)state;
    static const int types[] = {TF_FLOAT,   TF_DOUBLE, TF_INT32,      TF_UINT8,       TF_INT16,
                                TF_INT8,    TF_STRING, TF_COMPLEX64,  TF_INT64,       TF_BOOL,
                                TF_QINT8,   TF_QUINT8, TF_QINT32,     TF_BFLOAT16,    TF_QINT16,
                                TF_QUINT16, TF_UINT16, TF_COMPLEX128, TF_HALF,        TF_RESOURCE,
                                TF_VARIANT, TF_UINT32, TF_UINT64,     TF_FLOAT8_E5M2, TF_FLOAT8_E4M3FN};
    static const int codes[] = {
        TF_OK,        TF_CANCELLED,      TF_UNKNOWN,           TF_INVALID_ARGUMENT,   TF_DEADLINE_EXCEEDED,
        TF_NOT_FOUND, TF_ALREADY_EXISTS, TF_PERMISSION_DENIED, TF_RESOURCE_EXHAUSTED, TF_FAILED_PRECONDITION,
        TF_ABORTED,   TF_OUT_OF_RANGE,   TF_UNIMPLEMENTED,     TF_INTERNAL,           TF_UNAVAILABLE,
        TF_DATA_LOSS, TF_UNAUTHENTICATED};
    static const int attrs[] = {TF_ATTR_STRING, TF_ATTR_INT,    TF_ATTR_FLOAT,       TF_ATTR_BOOL, TF_ATTR_TYPE,
                                TF_ATTR_SHAPE,  TF_ATTR_TENSOR, TF_ATTR_PLACEHOLDER, TF_ATTR_FUNC};
    static const int strings[] = {TF_TSTR_SMALL, TF_TSTR_LARGE, TF_TSTR_OFFSET, TF_TSTR_VIEW};
    expect_counting(types, sizeof types, 1);
    expect_counting(codes, sizeof codes, 0);
    expect_counting(attrs, sizeof attrs, 0);
    expect_counting(strings, sizeof strings, 0);
    assert_int_equal(TFE_DEVICE_PLACEMENT_SILENT, 2);
    assert_string_equal(TF_Version(), "2.19.1");
}

static void keep(void *data, size_t size, void *argument) {
    (void)data, (void)size, (void)argument;
}

/* As some bindings send every string: a table of distances, and then the bytes. */
static void strings_may_lie_at_an_offset_from_their_element(void **state) {
    (void)state;
    struct {
        union {
            uint32_t words[6];
            TF_TString string;
        } elements[2];
        char bytes[5];
    } table = {{{{2 << 2 | TF_TSTR_OFFSET, 48}}, {{3 << 2 | TF_TSTR_OFFSET, 26}}}, {'a', 'b', 'c', 'd', 'e'}};
    test_graph *g = test_graph_new("x = Placeholder dtype=str; y = ReverseV2 x [0]");
    test_graph_open_session(g);
    const TF_Output x = test_graph_output(g, "x"), y = test_graph_output(g, "y");
    TF_Tensor *input = TF_NewTensor(TF_STRING, (int64_t[]){2}, 1, &table, sizeof table, keep, NULL), *output;
    TF_SessionRun(g->session, NULL, &x, &input, 1, &y, &output, 1, NULL, 0, NULL, g->status);
    expect_tensor(output, "str{\"cde\",\"ab\"}");
    TF_DeleteTensor(output);
    TF_DeleteTensor(input);
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(structs_have_tensorflows_layout),
        cmocka_unit_test(enums_have_tensorflows_values),
        cmocka_unit_test(strings_may_lie_at_an_offset_from_their_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
