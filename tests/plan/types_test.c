/* Plans of graphs in float16, bfloat16 and int8. */
#include <stdlib.h>

#include "plans.h"

#define HALF "x = Placeholder dtype=f16; "
#define BRAIN "x = Placeholder dtype=bf16; "
#define BYTES "x = Placeholder dtype=i8; "
#define BYTE_PRODUCT "p = BatchMatMulV3 Tout=i32 "

static void expect_result(const char *statements, const char *feeds, const char *want) {
    test_graph *g = test_graph_new(statements);
    expect_run(g, feeds, "y", want);
    test_graph_free(g);
}

static void layers_of_halves_fuse(void **state) {
    (void)state;
    expect_ops(HALF
               "p = MatMul x f16[33,70]; b = BiasAdd p f16[70]; r = Relu b; y = MatMul transpose_b=true r f16[5,70]",
               "x=f16[7,33]", "y", "Cast _Product _Product Cast");
    expect_ops(BRAIN "p = MatMul x bf16[33,70]; b = BiasAdd p bf16[70]; r = Relu b; y = MatMul r bf16[70,5]",
               "x=bf16[7,33]", "y", "Cast _Product _Product Cast");
    expect_ops(BRAIN "y = Einsum equation=\"ahb,hcbd->acd\" (x bf16[3,5,7,19])", "x=bf16[9,3,7]", "y",
               "Cast _Product Cast");
    expect_ops(BRAIN "y = Einsum equation=\"ba,bc->ac\" (x bf16[9,19])", "x=bf16[9,40]", "y", "Cast _Product Cast");
    expect_ops(BRAIN "y = Einsum equation=\"ab,bc->ca\" (x bf16[9,19])", "x=bf16[20,9]", "y", "Cast _Product Cast");
    expect_ops(HALF "c = Conv2D strides=[1,1,1,1] padding=SAME x f16[3,3,4,5];"
                    "n = FusedBatchNormV3 is_training=false c f32[5] f32[5] f32[5] f32[5]{1~2}; y = Relu6 n",
               "x=f16[1,6,6,4]", "y", "Cast _Conv Cast");
}

static void activations_of_halves_fuse(void **state) {
    (void)state;
    expect_ops(HALF
               "d = RealDiv x f16[]{1.4142135}; e = Erf d; s = AddV2 e f16[]{1}; h = Mul s f16[]{0.5}; y = Mul x h",
               "x=f16[99]", "y", "Cast _Gelu Cast");
    expect_ops(BRAIN "s = Sigmoid x; y = Mul x s", "x=bf16[99]", "y", "Cast _Swish Cast");
    expect_ops(HALF "d = RealDiv x f16[]{1.42}; e = Erf d; s = AddV2 e f16[]{1}; h = Mul s f16[]{0.5}; y = Mul x h",
               "x=f16[99]", "y", "Cast _Chain Cast");
}

static void halves_still_round_and_overflow(void **state) {
    (void)state;
    expect_result(HALF "a = AddV2 x f16[]{2048}; y = Sub a f16[]{2048}", "x=f16{0.9,1.1,3}", "f16{0,2,4}");
    expect_result(HALF "s = Square x; y = Sqrt s", "x=f16{3,300,1e-4}", "f16{3,inf,0}");
    expect_result(HALF "p = MatMul x f16[2,1]{1}; y = Sub p f16[]{2048}", "x=f16[1,2]{2048,1}", "f16[1,1]{0}");
    expect_result("x = Placeholder dtype=f32; h = Cast DstT=bf16 x; y = Cast DstT=f32 h", "x=f32{257,259}",
                  "f32{256,260}");
    expect_result("x = Placeholder dtype=f32; h = Cast DstT=bf16 Truncate=true x; y = Cast DstT=f32 h", "x=f32{259}",
                  "f32{258}");
    expect_result("x = Placeholder dtype=f32; p = MatMul x f32[1,1]{1}; h = Cast DstT=bf16 p; y = AddV2 h bf16[]{-256}",
                  "x=f32[1,1]{257}", "bf16[1,1]{0}");
}

static void weights_stored_as_halves_leave_floats_unrounded(void **state) {
    (void)state;
    expect_ops("x = Placeholder dtype=f32; w = Cast DstT=f32 bf16[40,70]; y = MatMul x w", "x=f32[8,40]", "y",
               "_Product");
    expect_ops("x = Placeholder dtype=f32; w = Cast DstT=f32 f16[40,70]; y = MatMul x w", "x=f32[1,40]", "y",
               "_Product");
}

static void packed_variables_are_read_and_assigned(void **state) {
    (void)state;
    test_graph *g = test_graph_new(
        BRAIN "v = VarHandleOp dtype=bf16 shape=<35,3>; w = ReadVariableOp dtype=bf16 v; y = MatMul x w");
    g->last_stateful = NULL;
    test_graph_add(g, "n = Placeholder dtype=bf16; set = AssignVariableOp v n");
    expect_run(g, "n=bf16[35,3]{1,2,3}", "^set", "");
    expect_run(g, "x=bf16[1,35]{1}", "y", "bf16[1,3]{35,70,105}");
    expect_run(g, "", "w", "bf16[35,3]{1,2,3}");
    expect_run(g, "n=bf16[35,3]{-1}", "^set", "");
    expect_run(g, "x=bf16[1,35]{1}", "y", "bf16[1,3]{-35}");
    test_graph_free(g);
}

static void byte_products_are_exact(void **state) {
    (void)state;
    expect_ops(BYTES BYTE_PRODUCT "x i8[67,35]{-128~127}; y = Cast DstT=f32 p", "x=i8[2,7,67]{-128~127}", "y",
               "_ByteProduct");
    expect_ops(BYTES "w = Placeholder dtype=i8;" BYTE_PRODUCT "x w; r = Reshape p [3,2,4]; y = Cast DstT=f16 r",
               "x=i8[3,5] w=i8[5,8]", "y", "_ByteProduct Reshape Cast");
    expect_result(BYTES BYTE_PRODUCT "x i8[1001,2]{-128,127}; y = Cast DstT=f32 p", "x=i8[1,1001]{-128}",
                  "f32[1,2]{16400384,-16272256}");
    expect_ops(BYTES BYTE_PRODUCT "x i8[9,35]; y = Cast DstT=f32 p", "x=i8[0,9]", "y", "_ByteProduct");

    test_graph *g =
        test_graph_new(BYTES "v = VarHandleOp dtype=i8 shape=<5,19>; w = ReadVariableOp dtype=i8 v;" BYTE_PRODUCT
                             "x w; y = Cast DstT=f32 p");
    g->last_stateful = NULL;
    test_graph_add(g, "set = AssignVariableOp v i8[5,19]{-128,-1,0,127}");
    expect_run(g, "", "^set", "");
    expect_run(g, "x=i8[1,5]{1,0,0,0,0}", "y", "f32[1,19]{-128,-1,0,127}");
    expect_run(g, "", "w", "i8[5,19]{-128,-1,0,127}");
    test_graph_free(g);
}

static void byte_products_hold_back(void **state) {
    (void)state;
    expect_ops(BYTES BYTE_PRODUCT "x i8[9,35]; y = Cast DstT=f32 p", "x=i8[2,9]", "y p", "BatchMatMulV3 Cast");
    expect_ops(BYTES BYTE_PRODUCT "x i8[9,35]; y = Cast DstT=f64 p", "x=i8[2,9]", "y", "BatchMatMulV3 Cast");
    expect_ops(BYTES BYTE_PRODUCT "adj_y=true x i8[9,9]; y = Cast DstT=f32 p", "x=i8[2,9]", "y", "BatchMatMulV3 Cast");
}

static int without_extensions(void **state) {
    (void)state;
    return setenv("TFC_ISA_EXTENSIONS", "0", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_of_halves_fuse),
        cmocka_unit_test(activations_of_halves_fuse),
        cmocka_unit_test(halves_still_round_and_overflow),
        cmocka_unit_test(weights_stored_as_halves_leave_floats_unrounded),
        cmocka_unit_test(packed_variables_are_read_and_assigned),
        cmocka_unit_test(byte_products_are_exact),
        cmocka_unit_test(byte_products_hold_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + cmocka_run_group_tests(tests, without_extensions, NULL);
}
