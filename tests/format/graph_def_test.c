/* GraphDef, in binary and as text. */
#include "format/proto/graph_def.h"
#include "tensor/weight.h"

#include "base/limits.h"
#include "base/memory/alloc.h"
#include "format/common.h"
#include "format/proto/schema.h"
#include "format/proto/wire.h"
#include "graph.pb-c.h"

static const char sample[] =
    "node { name: 'a' op: 'Op' input: ['b:1', '^c'] device: '/cpu:0'\n"
    "  attr { key: 'f' value { func { name: 'F' attr { key: 'T' value { type: DT_HALF } } } } }\n"
    "  attr { key: 'l' value { list { shape { unknown_rank: true } shape { dim { size: -1 } } } } }\n"
    "  attr { key: 's' value { s: 'x\\0y' } }\n"
    "  attr { key: 't' value { tensor { dtype: DT_UINT8 tensor_shape { dim { size: 2 } } tensor_content: 'ab' } } } }\n"
    "library { function {\n"
    "    signature { name: 'F' input_arg { name: 'x' type_attr: 'T' } output_arg { name: 'y' type: DT_FLOAT }\n"
    "      attr { name: 'T' type: 'list(type)' allowed_values { list { type: DT_HALF } } } control_output: 'k' }\n"
    "    node_def { name: 'n' op: 'Cast' input: 'x' attr { key: 'SrcT' value { placeholder: 'T' } } }\n"
    "    ret { key: 'y' value: 'n:y:0' } attr { key: '_noinline' value { b: true } } control_ret { key: 'k' value: 'n' "
    "}\n"
    "    arg_attr { value { attr { key: '_i' value { list { i: [1, -1] } } } } } }\n"
    "  gradient { function_name: 'F' gradient_func: 'G' } }\n"
    "versions { producer: 27 bad_consumers: 3 }";

static tfc_bytes graph_wire(const char *text) {
    return wire_of(&tfc__graph_def__descriptor, text);
}

static TF_Code decode(tfc_bytes bytes, tfc_graph_def *graph) {
    return tfc_decode_graph_def(bytes, &region, graph, &status);
}

static void a_graph_is_written_as_it_was_read(void **state) {
    (void)state;
    tfc_graph_def graph;
    expect_success(decode(graph_wire(sample), &graph));
    assert_string_equal(graph.nodes[0].inputs[1], "^c");
    assert_int_equal(tfc_attr_string(graph.nodes[0].attrs, "s").size, 3);
    assert_string_equal(graph.functions[0].results[0].source, "n:y:0");

    const Tfc__GraphDef *proto;
    tfc_text want = {0}, got = {0};
    expect_success(tfc_unpack(&tfc__graph_def__descriptor, graph_wire(sample), &region, &proto, &status));
    expect_success(tfc_pack(proto, &want, &status));
    expect_success(tfc_encode_graph_def(&graph, &got, &status));
    assert_true(tfc_bytes_equal(keep_text(&got), keep_text(&want)));
}

static void the_last_of_equal_keys_counts(void **state) {
    (void)state;
    tfc_graph_def graph;
    expect_success(decode(
        graph_wire("node { attr { key: 'n' value { i: 1 } } attr { key: 'e' } attr { key: 'n' value { i: 2 } } }"),
        &graph));
    assert_int_equal(graph.nodes[0].attrs.count, 2);
    assert_int_equal(tfc_attr_int(graph.nodes[0].attrs, "n"), 2);
    assert_true(tfc_attr_find(graph.nodes[0].attrs, "e")->is_list);
}

static void weights_are_aligned_and_outlive_the_file(void **state) {
    (void)state;
    tfc_bytes file = graph_wire(tfc_region_printf(&region,
                                                  "node { attr { key: 'v' value { tensor { dtype: DT_FLOAT "
                                                  "tensor_shape { dim { size: 100 } } tensor_content: '%400d' } } } }",
                                                  7));
    tfc_graph_def graph;
    expect_success(decode(file, &graph));
    memset((char *)file.data, 0, file.size);
    tfc_tensor *weights;
    TF_Status reading = {0};
    assert_int_equal(tfc_tensor_read(tfc_attr_tensor(graph.nodes[0].attrs, "v"), &weights, &reading), TF_OK);
    assert_int_equal((uintptr_t)weights->data % TFC_ALIGNMENT, 0);
    assert_memory_equal((char *)weights->data + 396, "   7", 4);
    tfc_tensor_release(weights);
}

/* An AttrValue with functions nested that deep, which is three messages a level. */
static tfc_bytes nested_value(int levels) {
    enum { FUNC = 10, ATTR = 2, VALUE = 2 };
    size_t *marks = tfc_region_new(&region, size_t, 3 * (size_t)levels);
    tfc_text wire = {0};
    for (int i = 0; i < 3 * levels; i++)
        marks[i] = tfc_wire_open(&wire, (const uint32_t[]){FUNC, ATTR, VALUE}[i % 3]);
    for (int i = 0; i < 3 * levels; i++)
        tfc_wire_close(&wire, marks[i]);
    return keep_text(&wire);
}

static void nesting_and_growth_are_limited(void **state) {
    (void)state;
    tfc_attr_value value;
    expect_success(tfc_decode_attr_value(nested_value(33), &region, &value, &status));
    expect_failure(tfc_decode_attr_value(nested_value(34), &region, &value, &status), TF_INVALID_ARGUMENT, "100 deep");
    expect_failure(tfc_decode_attr_value(nested_value(50000), &region, &value, &status), TF_INVALID_ARGUMENT,
                   "100 deep");

    enum { TENSOR = 8, VARIANT = 15 };
    tfc_text wire = {0};
    size_t mark = tfc_wire_open(&wire, TENSOR);
    for (size_t i = 0; i < 24000000 / sizeof(void *); i++)
        tfc_wire_put_bytes(&wire, VARIANT, BYTES(""));
    tfc_wire_close(&wire, mark);
    expect_failure(tfc_decode_attr_value(keep_text(&wire), &region, &value, &status), TF_INVALID_ARGUMENT, "128 MiB");
}

static tfc_attr_value decoded_value(tfc_bytes wire) {
    tfc_attr_value value;
    expect_success(tfc_decode_attr_value(wire, &region, &value, &status));
    return value;
}

/* No writer of TensorFlow's makes these, but protobuf gives each a meaning. */
static void unusual_encodings_mean_what_protobuf_says(void **state) {
    (void)state;
    const tfc_attr_value numbers = {TF_ATTR_INT, true, 3, .ints = (const int64_t[]){1, 2, 3}};
    const tfc_bytes spellings[] = {
        BYTES("\x0a\x05\x1a\x03\x01\x02\x03"),                         /* Packed. */
        BYTES("\x0a\x06\x18\x01\x18\x02\x18\x03"),                     /* One by one. */
        BYTES("\x0a\x02\x18\x01\x0a\x04\x1a\x02\x02\x03"),             /* A list in two parts. */
        BYTES("\x0a\x02\x18\x07\x28\x01\x0a\x05\x1a\x03\x01\x02\x03"), /* After a list that a bool replaced. */
        BYTES("\x0a\x07\x78\x09\x1a\x03\x01\x02\x03\x10\x05"), /* With an unknown field, and one of the wrong type. */
    };
    for (size_t i = 0; i < TFC_COUNT_OF(spellings); i++) {
        const tfc_attr_value value = decoded_value(spellings[i]);
        assert_true(tfc_attr_value_equal(&value, &numbers));
    }
    const tfc_attr_value shape = decoded_value(BYTES("\x3a\x04\x12\x02\x08\x05\x3a\x02\x12\x00"));
    assert_true(tfc_shape_equal(shape.shapes[0], TFC_SHAPE(5, 0)));

    /* A function whose attribute "k" is given twice. */
    const tfc_attr_value func =
        decoded_value(BYTES("\x52\x12\x12\x07\x0a\x01k\x12\x02\x18\x01\x12\x07\x0a\x01k\x12\x02\x18\x02"));
    assert_int_equal(func.funcs[0].attrs.count, 1);
    assert_int_equal(tfc_attr_int(func.funcs[0].attrs, "k"), 2);

    tfc_attr_value value;
    expect_failure(tfc_decode_attr_value(BYTES("\x0a\x05\x22\x03\x00\x00\x00"), &region, &value, &status),
                   TF_INVALID_ARGUMENT, "cut short");
}

static void each_part_of_a_message_must_be_whole(void **state) {
    (void)state;
    const tfc_bytes list = BYTES("\x0a\x01\x18\x0a\x01\x07"); /* The tag of an int in one part, and its value next. */
    tfc_attr_value value;
    expect_failure(tfc_decode_attr_value(list, &region, &value, &status), TF_INVALID_ARGUMENT, "cut short");

    const tfc_message_type *type;
    tfc_text normal = {0};
    const tfc_bytes tensor = BYTES("\x12\x01\x18\x12\x01\x01"); /* The same of its shape's unknown_rank. */
    expect_success(tfc_find_known_message("tensorflow.TensorProto", &type, &status));
    expect_failure(tfc_normalize_message(type, tensor, false, &normal, &status), TF_DATA_LOSS, "TensorShapeProto");
    tfc_text_free(&normal);
}

static void only_nodes_of_one_op_and_equal_attributes_are_alike(void **state) {
    (void)state;
    tfc_graph_def graph;
    expect_success(decode(graph_wire("node { name: 'a' op: 'Sin' attr { key: 'n' value { i: 1 } } }"
                                     "node { name: 'b' op: 'Sin' input: 'a' attr { key: 'n' value { i: 1 } } }"
                                     "node { name: 'c' op: 'Cos' attr { key: 'n' value { i: 1 } } }"
                                     "node { name: 'd' op: 'Cos' attr { key: 'n' value { i: 2 } } }"),
                          &graph));
    static const struct {
        const char *op;
        int n, input_count, alike_before;
    } wanted[] = {{"Sin", 1, 0, 0}, {"Sin", 1, 1, 1}, {"Cos", 1, 0, 0}, {"Cos", 2, 0, 0}};
    for (size_t i = 0; i < TFC_COUNT_OF(wanted); i++) {
        assert_string_equal(graph.nodes[i].op, wanted[i].op);
        assert_int_equal(tfc_attr_int(graph.nodes[i].attrs, "n"), wanted[i].n);
        assert_int_equal(graph.nodes[i].input_count, wanted[i].input_count);
        assert_int_equal(graph.nodes[i].alike_before, wanted[i].alike_before);
    }
}

static void a_function_has_the_last_of_its_names_and_results(void **state) {
    (void)state;
    const tfc_bytes file =
        graph_wire("library { function { signature { name: 'A' } signature { name: 'B' name: 'C' } signature {}"
                   "  ret { key: 'y' value: 'old' } ret { key: 'z' value: 'z' } ret { key: 'y' value: 'new' }"
                   "  control_ret { key: 'k' value: 'old' } control_ret { key: 'k' value: 'new' } } }");
    tfc_graph_def graph;
    expect_success(tfc_decode_graph_def_lazily(file, false, &region, &graph, &status));
    assert_string_equal(graph.encoded_functions[0].name, "C");

    expect_success(decode(file, &graph));
    const tfc_function_def *function = graph.functions;
    assert_string_equal(function->signature.name, "C");
    assert_int_equal(function->result_count, 2);
    assert_string_equal(function->results[0].source, "new");
    assert_int_equal(function->control_result_count, 1);
    assert_string_equal(function->control_results[0].source, "new");
}

static TF_Code decode_function_with_attrs(int count) {
    tfc_text text = {0};
    tfc_text_printf(&text, "library { function { signature { name: 'F'");
    for (int i = 0; i < count; i++)
        tfc_text_printf(&text, " attr { name: 'a%d' type: 'int' }", i);
    tfc_text_printf(&text, " } } }");
    const tfc_bytes file = graph_wire(text.data);
    tfc_text_free(&text);
    return decode(file, &(tfc_graph_def){0});
}

static void a_function_declares_no_more_attributes_than_a_node_may_have(void **state) {
    (void)state;
    expect_success(decode_function_with_attrs(TFC_MAX_ATTRS));
    expect_failure(decode_function_with_attrs(TFC_MAX_ATTRS + 1), TF_INVALID_ARGUMENT, "limit of 1024");
}

static void other_files_are_recognised(void **state) {
    (void)state;
    const struct {
        tfc_bytes contents;
        const char *words;
    } files[] = {
        {BYTES("\x08\x01\x12\x00"), "TF_LoadSessionFromSavedModel"},
        {BYTES("version https://git-lfs.github.com/spec/v1\noid sha256:00\n"), "git lfs pull"},
        {BYTES("\x89HDF\r\n\x1a\n\0\0\0\0"), "model.export"},
        {BYTES("PK\3\4\x14\0\0\0"), ".keras"},
        {BYTES("\x1c\0\0\0TFL3"), ".tflite"},
        {BYTES("node { name: 'a' }"), ".pbtxt"},
        {BYTES("\x0a\x03\x0a\x01\xff"), "UTF-8"},
        {BYTES("\x0a\x03\x0a\x01\x00"), "NUL"},
        {BYTES("\x0a\x05\x0a\x01"), "cut short"},
    };
    tfc_graph_def graph;
    for (size_t i = 0; i < TFC_COUNT_OF(files); i++)
        expect_failure(decode(files[i].contents, &graph), TF_INVALID_ARGUMENT, files[i].words);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    tfc_bytes file = graph_wire(sample);
    for (size_t nth = 1, spare = 0; spare == 0; nth++) {
        tfc_region made = {0};
        tfc_graph_def graph;
        tfc_text out = {0};
        tfc_fail_allocation(nth);
        TF_Code code = tfc_decode_graph_def(file, &made, &graph, &status);
        if (code == TF_OK)
            code = tfc_encode_graph_def(&graph, &out, &status);
        spare = tfc_fail_allocation(0);
        assert_int_equal(code, spare > 0 ? TF_OK : TF_RESOURCE_EXHAUSTED);
        tfc_status_clear(&status);
        tfc_text_free(&out);
        tfc_region_free(&made);
    }
}

static void text_may_be_spelled_in_many_ways(void **state) {
    (void)state;
    tfc_bytes plain = graph_wire("node { name: 'aé\\n' attr { value { list { f: 1.5 f: -inf i: 16 b: true } } } }");
    const char *const spellings[] = {
        "\xef\xbb\xbf# comment\r\nnode {\r\n name: 'aé\\n'\r\n attr { value { list { f: [1.5, -inf] i: 16 b: t } } } "
        "}\r\n",
        "node: < name: \"a\" '\\303\\xa9\\012'; attr: [{ value { list { f: 15e-1f, f: - Infinity i: 0x10 b: 1 } } }] >",
        "node { name: 'a\\u00e9\\n' future { x: [1] y: 'z' } attr { value { list { f: 1.5 f: -inf i: 020 b: True } } } "
        "}",
    };
    for (size_t i = 0; i < TFC_COUNT_OF(spellings); i++)
        assert_true(tfc_bytes_equal(graph_wire(spellings[i]), plain));
}

static void mistakes_in_text_are_located(void **state) {
    (void)state;
    const char *const texts[][2] = {
        {"node {\n  name: a }", "line 2, column 9: expected a quoted string"},
        {"node { name: 'a", "closing quote"},
        {"node {", "the text ends"},
        {"versions { producer: 3000000000 }", "producer: 3000000000"},
        {"node { attr { value { type: DT_REAL } } }", "DT_REAL"},
        {"\xff\xfen", "UTF-16"},
    };
    for (size_t i = 0; i < TFC_COUNT_OF(texts); i++) {
        tfc_text wire = {0};
        expect_failure(tfc_text_to_wire(&tfc__graph_def__descriptor, tfc_bytes_of(texts[i][0]), &wire, &status),
                       TF_INVALID_ARGUMENT, texts[i][1]);
        tfc_text_free(&wire);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        format_test(a_graph_is_written_as_it_was_read),
        format_test(the_last_of_equal_keys_counts),
        format_test(weights_are_aligned_and_outlive_the_file),
        format_test(nesting_and_growth_are_limited),
        format_test(unusual_encodings_mean_what_protobuf_says),
        format_test(each_part_of_a_message_must_be_whole),
        format_test(only_nodes_of_one_op_and_equal_attributes_are_alike),
        format_test(a_function_has_the_last_of_its_names_and_results),
        format_test(a_function_declares_no_more_attributes_than_a_node_may_have),
        format_test(other_files_are_recognised),
        format_test(any_allocation_may_fail),
        format_test(text_may_be_spelled_in_many_ways),
        format_test(mistakes_in_text_are_located),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
