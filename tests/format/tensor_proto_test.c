/* TensorProto in each of its forms. */
#include "format/proto/tensor_proto.h"

#include "format/common.h"
#include "format/proto/graph_def.h"
#include "graph.pb-c.h"

static TF_Code decode(const char *type, const char *dims, const char *values, tfc_tensor **out) {
    const char *text = tfc_region_printf(&region, "dtype: DT_%s tensor_shape { dim [%s] } %s", type, dims, values);
    return tfc_decode_tensor(wire_of(&tfc__tensor_proto__descriptor, text), out, &status);
}

static const struct {
    const char *type, *values, *want;
} vectors[] = {
    {"FLOAT", "float_val: [1, -2.5]", "f32{1,-2.5,-2.5}"},
    {"FLOAT", "float_val: [1, 2, 3, 4]", "f32{1,2,3}"},
    {"FLOAT", "", "f32{0,0,0}"},
    {"DOUBLE", "double_val: 0.1", "f64{0.1,0.1,0.1}"},
    {"INT8", "int_val: -3", "i8{-3,-3,-3}"},
    {"UINT16", "int_val: [1, 65535]", "u16{1,65535,65535}"},
    {"INT32", "int_val: -7", "i32{-7,-7,-7}"},
    {"QINT8", "int_val: -3", "qi8{-3,-3,-3}"},
    {"INT64", "int64_val: -5000000000", "i64[3]{-5000000000}"},
    {"UINT32", "uint32_val: 4000000000", "u32[3]{4000000000}"},
    {"UINT64", "uint64_val: 5000000000", "u64[3]{5000000000}"},
    {"BOOL", "bool_val: true", "bool{true,true,true}"},
    {"HALF", "half_val: 49152", "f16{-2,-2,-2}"},
    {"BFLOAT16", "half_val: [16256, 16384]", "bf16{1,2,2}"},
    {"COMPLEX64", "scomplex_val: [1, 2]", "c64[3]{1+2j}"},
    {"COMPLEX128", "dcomplex_val: [1, 2, 3, 4]", "c128{1+2j,3+4j,3+4j}"},
    {"STRING", "string_val: ['a', 'b\\0c']", "str{\"a\",\"b\\x00c\",\"b\\x00c\"}"},
    {"STRING", "", "str{\"\",\"\",\"\"}"},
    {"STRING", "tensor_content: '\\1\\0\\2abc'", "str{\"a\",\"\",\"bc\"}"},
    {"INT16", "tensor_content: '\\1\\0\\2\\0\\377\\377' int_val: 9", "i16{1,2,-1}"},
    {"BOOL", "tensor_content: '\\0\\1\\7'", "bool{false,true,true}"},
};

static void every_field_is_read_and_written_back(void **state) {
    (void)state;
    for (size_t i = 0; i < TFC_COUNT_OF(vectors); i++) {
        tfc_tensor *tensor, *again;
        expect_success(decode(vectors[i].type, "{size: 3}", vectors[i].values, &tensor));
        tfc_text out = {0};
        expect_success(tfc_encode_tensor(tensor, &out, &status));
        expect_success(tfc_decode_tensor(keep_text(&out), &again, &status));
        assert_true(holds(again, vectors[i].want));

        tfc_attr_value attr = {TF_ATTR_TENSOR, false, 1, .tensors = (const tfc_tensor *const *)&tensor};
        expect_success(tfc_encode_attr_value(&attr, &out, &status));
        expect_success(tfc_decode_attr_value(keep_text(&out), &region, &attr, &status));
        assert_true(holds(tfc_tensor_retain(attr.tensors[0]), vectors[i].want));
        assert_true(holds(tensor, vectors[i].want));
    }
}

static void handles_and_variants_survive(void **state) {
    (void)state;
    tfc_tensor *tensor;
    expect_success(decode("RESOURCE", "", "resource_handle_val { container: 'c' name: 'v' }", &tensor));
    assert_string_equal((*(tfc_resource **)tensor->data)->name, "v");
    tfc_tensor_release(tensor);

    expect_success(
        decode("VARIANT", "", "variant_val { type_name: 'list' tensors { dtype: DT_INT32 int_val: 4 } }", &tensor));
    tfc_text out = {0};
    expect_success(tfc_encode_tensor(tensor, &out, &status));
    tfc_tensor_release(tensor);
    expect_success(tfc_decode_tensor(keep_text(&out), &tensor, &status));
    const tfc_stored_variant *variant = *(tfc_stored_variant **)tensor->data;
    assert_string_equal(variant->type_name, "list");
    assert_true(holds(tfc_tensor_retain(variant->tensors[0]), "i32[]{4}"));
    tfc_tensor_release(tensor);
}

static void contradictions_are_refused(void **state) {
    (void)state;
    tfc_tensor *tensor;
    expect_failure(decode("INVALID", "", "", &tensor), TF_INVALID_ARGUMENT, "not a data type");
    expect_failure(decode("FLOAT", "{size: -1}", "", &tensor), TF_INVALID_ARGUMENT, "[?]");
    expect_failure(decode("FLOAT", "{size: 4000000000}, {size: 4000000000}", "", &tensor), TF_INVALID_ARGUMENT,
                   "shape");
    expect_failure(decode("FLOAT", "{size: 2}", "tensor_content: 'abcd'", &tensor), TF_INVALID_ARGUMENT, "4 bytes");
    expect_failure(decode("STRING", "{size: 1}", "tensor_content: '\\5ab'", &tensor), TF_INVALID_ARGUMENT, "3 bytes");
}

static void a_small_file_cannot_claim_much_memory(void **state) {
    (void)state;
    tfc_tensor *tensor;
    expect_failure(decode("FLOAT", "{size: 300000000}", "float_val: 1", &tensor), TF_RESOURCE_EXHAUSTED, "1 GiB");
    expect_failure(decode("STRING", "{size: 300000000}", "", &tensor), TF_RESOURCE_EXHAUSTED, "1 GiB");
    expect_failure(decode("FLOAT", "{size: 300000000000}", "", &tensor), TF_RESOURCE_EXHAUSTED, "16 GiB");

    expect_success(decode("FLOAT", "{size: 300000000}", "float_val: 0", &tensor));
    assert_true(((float *)tensor->data)[299999999] == 0);
    assert_false(tfc_tensor_is_unshared(tensor)); /* Its pages are read-only. */
    tfc_tensor_release(tensor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        format_test(every_field_is_read_and_written_back),
        format_test(handles_and_variants_survive),
        format_test(contradictions_are_refused),
        format_test(a_small_file_cannot_claim_much_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
