/* DecodeProtoV2 and EncodeProto, on messages that descriptors define. */
#include <stdlib.h>

#include "support/files.h"
#include "support/must.h"
#include "wire.h"

/* A FieldDescriptorProto has f1=NAME f3=NUMBER f4=LABEL f5=TYPE f6=TYPE_NAME f7=DEFAULT f8=OPTIONS. */
static const char descriptors[] =
    "f1=(f1=\"old.proto\" f2=t"
    "    f4=(f1=Old f5=(f1=100 f2=200)"
    "        f2=(f1=count f3=1 f4=1 f5=17 f7=\"-4\")"
    "        f2=(f1=color f3=2 f4=1 f5=14 f6=Color)"
    "        f2=(f1=blob f3=3 f4=1 f5=12 f7=\"a\\x5c001\")"
    "        f2=(f1=loose f3=4 f4=3 f5=15)"
    "        f2=(f1=tight f3=5 f4=3 f5=18 f8=(f2=true))"
    "        f2=(f1=part f3=6 f4=1 f5=10 f6=\".t.Old.Part\")"
    "        f3=(f1=Part f2=(f1=size f3=1 f4=1 f5=13)))"
    "    f5=(f1=Color f2=(f1=RED f2=7) f2=(f1=BLUE f2=2))"
    "    f7=(f1=extra f2=\".t.Old\" f3=100 f4=1 f5=1 f7=\"-inf\"))"
    "f1=(f1=\"new.proto\" f2=t f12=proto3 f4=(f1=New f2=(f1=id f3=2 f4=1 f5=5) f2=(f1=codes f3=1 f4=3 f5=7)))";

/* Also writes the descriptors to types.pb. */
static test_graph *graph_with(const char *statement) {
    TF_Buffer *set = wire(descriptors);
    write_test_file("types.pb", set->data, set->length);
    TF_DeleteBuffer(set);
    char *text = must_format("x = Placeholder dtype=str; y = %s", statement);
    test_graph *g = test_graph_new(text);
    free(text);
    return g;
}

#define DECODE "DecodeProtoV2 descriptor_source=\"types.pb\" "
#define ENCODE "EncodeProto descriptor_source=\"types.pb\" "

static void absent_fields_take_their_defaults(void **state) {
    (void)state;
    test_graph *g = graph_with(DECODE "message_type=\"t.Old\" field_names=[\"count\",\"color\",\"blob\",\"t.extra\"]"
                                      " output_types=[i64,i32,str,f64] x");
    expect_run(g, "x=str{\"\",\"\\x08\\x01\\x10\\x02\\x08\\x05\\x1a\\x00\"}", "y y:1 y:2 y:3 y:4",
               "i32[2,4]{0,0,0,0,1,1,1,0} i64[2,1]{-4,-3} i32[2,1]{7,2} str[2,1]{\"a\\x01\",\"\"} f64[2,1]{-inf}");
    /* The file is read once a session, whatever the shapes. */
    remove_test_path("types.pb");
    expect_run(g, "x=\"\"", "y y:1 y:2 y:3 y:4", "i32{0,0,0,0} i64{-4} i32{7} str{\"a\\x01\"} f64{-inf}");
    test_graph_free(g);
}

static void groups_are_skipped_or_given_whole(void **state) {
    (void)state;
    test_graph *g =
        graph_with(DECODE "message_type=\"t.Old\" field_names=[\"part\",\"color\"] output_types=[str,i32] x");
    expect_run(g, "x=\"\\x3b\\x43\\x44\\x3c\\x33\\x08\\x05\\x34\\x10\\x02\"", "y:1 y:2",
               "str{\"\\x33\\x08\\x05\\x34\"} i32{2}");
    expect_run_error(g, "x=\"\\x33\\x08\\x05\\x3c\"", "y", TF_DATA_LOSS, "");
    test_graph_free(g);
}

static void text_is_read_by_the_descriptors(void **state) {
    (void)state;
    test_graph *g = graph_with(DECODE "message_type=\"t.Old\" field_names=[\"color\",\"loose\",\"tight\"]"
                                      " output_types=[i32,i32,i64] message_format=text x");
    expect_run(g, "x=\"tight: [-1, 2] color: BLUE loose: -9\"", "y y:1 y:2 y:3", "i32{1,1,2} i32{2} i32{-9} i64{-1,2}");
    expect_run_error(g, "x=\"color: GREEN\"", "y", TF_DATA_LOSS, "");
    test_graph_free(g);
}

static void fields_are_encoded_in_order_and_packed_as_declared(void **state) {
    (void)state;
    test_graph *g = graph_with(ENCODE "message_type=\"t.Old\" field_names=[\"tight\",\"loose\",\"count\",\"part\"]"
                                      " [[2,1,1,1]] (i64[1,2]{-1,1} [[-2]] i64[1,1]{-3} str[1,1]{\"\\x08\\x01\"});"
                                      "z = " ENCODE "message_type=\"t.New\" field_names=[\"id\",\"codes\"]"
                                      " [[1,2]] ([[-1]] u32[1,2]{1,2})");
    expect_run(g, "", "y", "str{\"\\x08\\x05\\x25\\xfe\\xff\\xff\\xff\\x2a\\x02\\x01\\x02\\x33\\x08\\x01\\x34\"}");
    expect_run(g, "", "z",
               "str{"
               "\"\\x0a\\x08\\x01\\x00\\x00\\x00\\x02\\x00\\x00\\x00\\x10\\xff\\xff\\xff\\xff\\xff\\xff\\xff\\xff\\xff"
               "\\x01\"}");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(absent_fields_take_their_defaults),
        scratch_test(groups_are_skipped_or_given_whole),
        scratch_test(text_is_read_by_the_descriptors),
        scratch_test(fields_are_encoded_in_order_and_packed_as_declared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
