/* What TensorFlow has added since 2.19: types, attributes and WebP. As a reference, these need a newer libtensorflow.
 */
#include <string.h>

#include "wire.h"

/* Each is 3 pixels wide and 2 high, and lossless. Its bytes count up from 20 in nines, and from 27 in a second frame.
 */
#define RGB_FILE                                                                                                       \
    "\"RIFF0\\x00\\x00\\x00WEBPVP8L$\\x00\\x00\\x00/\\x02@\\x00\\x00/ \\x90M@\\xbe\\xfcA\\x938\\xc5\\xc67L\\xe6?"      \
    "\\xb3\\x0c5m\\x1b\\xb0\\xa1\\xce\\xbf\\x9c\\x1a\\xd1\\xff\\x98^\""
#define RGBA_FRAME                                                                                                     \
    "VP8L&\\x00\\x00\\x00/\\x02@\\x00\\x10/ \\x16LH\\xf6\\xe5/\\x99\\xc4)HNbr\\x92\\x97\\xe42\\xd4\\xb4m\\xc0\\x86:"   \
    "\\xffrjD\\xffcz\\x01"
#define FRAME_HEADER "\\x00\\x00\\x00\\x00\\x00\\x00\\x00\\x00\\x00\\x02\\x00\\x00\\x01\\x00\\x00\\x00\\x00\\x00\\x02"
#define RGBA_FILE "\"RIFF2\\x00\\x00\\x00WEBP" RGBA_FRAME "\""
#define ANIMATION                                                                                                      \
    "\"RIFF\\xae\\x00\\x00\\x00WEBPVP8X\\x0a\\x00\\x00\\x00\\x12\\x00\\x00\\x00\\x02\\x00\\x00\\x01\\x00\\x00"         \
    "ANIM\\x06\\x00\\x00\\x00\\x00\\x00\\x00\\x00\\x00\\x00ANMF>" FRAME_HEADER RGBA_FRAME "ANMF<" FRAME_HEADER         \
    "VP8L$\\x00\\x00\\x00/\\x02@\\x00\\x10/\\x00\\x10\\xc4\\x8c\\xffI\\x13\\xdf 9I\\xcbIl\\x92%\\xd4\\xb4m\\xc0\\x86:" \
    "\\xffrjD\\xffcz\\x01\""

#define RGB_PIXELS "20,29,38,47,56,65,74,83,92,101,110,119,128,137,146,155,164,173"
#define RGBA_PIXELS RGB_PIXELS ",182,191,200,209,218,227"
#define LATER_PIXELS "27,36,45,54,63,72,81,90,99,108,117,126,135,144,153,162,171,180,189,198,207,216,225,234"

static void webp_files_are_decoded(void **state) {
    (void)state;
    test_graph *g = test_graph_new("x = Placeholder dtype=str shape=<>; webp = DecodeWebP x; any = DecodeImage x;"
                                   "rgb = DecodeWebP channels=3 x; first = DecodeImage expand_animations=false x;"
                                   "real = DecodeImage dtype=f32 x");
    tensor_set probe = test_graph_run(g, "x=" RGB_FILE, "webp");
    tensor_set_clear(&probe);
    if (TF_GetCode(g->status) == TF_UNIMPLEMENTED) { /* There is no libwebp here. */
        test_graph_free(g);
        skip();
    }
    expect_shape(g, "webp", "<?,?,?,?>");
    expect_shape(g, "rgb", "<?,?,?,3>");
    expect_run(g, "x=" RGB_FILE, "rgb first", "u8[1,2,3,3]{" RGB_PIXELS "} u8[2,3,3]{" RGB_PIXELS "}");
    expect_run(g, "x=" RGBA_FILE, "any", "u8[1,2,3,4]{" RGBA_PIXELS "}");
    expect_run(g, "x=" ANIMATION, "webp first",
               "u8[2,2,3,4]{" RGBA_PIXELS "," LATER_PIXELS "} u8[2,3,4]{" RGBA_PIXELS "}");
    expect_run_error(g, "x=" RGBA_FILE, "rgb", TF_INVALID_ARGUMENT, "channels");
    expect_run_error(g, "x=" RGB_FILE, "real", TF_INVALID_ARGUMENT, "uint8");
    expect_run_error(g, "x=\"RIFF2\\x00\\x00\\x00WEBPVP8L&\\x00\\x00\\x00/\\x02@\\x00\\x10/\"", "any",
                     TF_INVALID_ARGUMENT, "WebP");
    test_graph_free(g);
}

static void constants_of_the_narrowest_types_are_read(void **state) {
    (void)state;
    /* The types are int2, uint2 and float4_e2m1fn. One listed value fills each tensor. */
    test_graph *g = test_graph_new("");
    assert_int_equal(import_text(g,
                                 "a = Const dtype=(f6=31) value=(f8=(f1=31 f2=(f2=(f1=2)) f7=1));"
                                 "b = Const dtype=(f6=32) value=(f8=(f1=32 f2=(f2=(f1=2)) f7=1));"
                                 "c = Const dtype=(f6=33) value=(f8=(f1=33 f2=(f2=(f1=2)) f18=\"\\x01\"))",
                                 "", NULL),
                     TF_OK);
    tensor_set values = test_graph_run(g, "", "a b c");
    expect_ok(g->status);
    for (int i = 0; i < values.count; i++) {
        assert_int_equal(TF_TensorType(values.tensors[i]), TF_INT2 + i);
        assert_int_equal(TF_TensorByteSize(values.tensors[i]), 2);
        assert_memory_equal(TF_TensorData(values.tensors[i]), "\1\1", 2);
    }
    tensor_set_clear(&values);
    test_graph_free(g);
}

static test_graph *list_items(void) {
    return test_graph_new("list = TensorListReserve element_dtype=f32 i64{-1} 1;"
                          "wide = TensorListGetItem element_dtype=f32 list 0 i64{2};"
                          "usual = TensorListGetItem element_dtype=f32 list 0 i32{3}");
}

static void an_items_shape_may_be_int64(void **state) {
    (void)state;
    test_graph *g = list_items();
    expect_run(g, "", "wide usual", "f32{0,0} f32{0,0,0}");
    test_graph_free(g);
}

#ifndef TFC_ON_REFERENCE
static bool exports_attr(test_graph *g, const char *node, const char *attr) {
    TF_Buffer *def = TF_NewBuffer();
    TF_OperationToNodeDef(test_graph_output(g, node).oper, def, g->status);
    expect_ok(g->status);
    const bool found = memmem(def->data, def->length, attr, strlen(attr)) != NULL;
    TF_DeleteBuffer(def);
    return found;
}

static void exports_name_a_recent_attribute_only_if_they_need_it(void **state) {
    (void)state;
    test_graph *g = list_items();
    assert_true(exports_attr(g, "wide", "Tshape"));
    assert_false(exports_attr(g, "usual", "Tshape"));
    test_graph_free(g);
}

/* TensorFlow has the signature for this, but no kernel. */
static void unsigned_ranges_pass_the_largest_int64(void **state) {
    (void)state;
    test_graph *g = test_graph_new("y = Range u64[]{2} u64[]{inf} u64[]{9223372036854775808}");
    expect_run(g, "", "y", "u64{2,9223372036854775810}");
    test_graph_free(g);
}
#endif

int main(void) {
#ifdef TFC_ON_REFERENCE
    if (strncmp(TF_Version(), "2.19.", 5) == 0)
        return 0;
#endif
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(webp_files_are_decoded),
        cmocka_unit_test(constants_of_the_narrowest_types_are_read),
        cmocka_unit_test(an_items_shape_may_be_int64),
#ifndef TFC_ON_REFERENCE
        cmocka_unit_test(exports_name_a_recent_attribute_only_if_they_need_it),
        cmocka_unit_test(unsigned_ranges_pass_the_largest_int64),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
