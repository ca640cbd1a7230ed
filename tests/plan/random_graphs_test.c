/* Seeded random graphs give the same results with and without the rewrites, and after export and import. The first
 * argument, if any, is how many to try. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plans.h"
#include "support/must.h"
#include "support/row_loop.h"

/* Each makes a rank 4 tensor `v#` of moderate size from earlier ones. # is the step, $a and $b are earlier values, and
 * $C is the last dimension of $a. One that the shapes do not suit is refused, and passed over. */
static const char *const recipes[] = {
    "v# = AddV2 $a $b",
    "v# = Sub $a $b",
    "t# = Tanh $b; v# = Mul $a t#",
    "v# = Maximum $a $b",
    "v# = AddN ($a $b $a)",
    "v# = Mul f32[$C]{-1~1} $a",
    "v# = AddV2 $a f32[1,1,1,$C]",
    "v# = Sub 0.5 $a",
    "v# = RealDiv $a 3.0",
    "t# = Mul $a 1.0; v# = AddV2 t# 0.0",
    "v# = BiasAdd $a f32[$C]",
    "v# = Relu $a",
    "v# = Relu6 $a",
    "v# = LeakyRelu $a",
    "v# = Sigmoid $a",
    "t# = Sigmoid $a; v# = Mul $a t#",
    "t# = AddV2 $a 3.0; x# = Relu6 t#; w# = Mul x# 0.16666667; v# = Mul $a w#",
    "t# = Mul $a 0.70710678; x# = Erf t#; w# = AddV2 x# 1.0; y# = Mul $a 0.5; v# = Mul y# w#",
    "t# = Mul $a 0.25; v# = Softmax t#",
    ("m# = Mean keep_dims=true $a [3]; s# = StopGradient m#; d# = SquaredDifference $a s#;"
     "t# = Mean keep_dims=true d# [3]; x# = AddV2 t# 0.5; r# = Rsqrt x#; c# = Sub $a m#; v# = Mul c# r#"),
    "v# = FusedBatchNormV3 is_training=false $a f32[$C]{-1~1} f32[$C] f32[$C] f32[$C]{1~2}",
    "v# = Conv2D strides=[1,1,1,1] padding=SAME $a f32[3,3,$C,$C]{-0.1~0.1}",
    "v# = Conv2D strides=[1,1,1,1] padding=VALID $a f32[1,1,$C,20]{-0.3~0.3}",
    "t# = Pad $a [[0,0],[0,1],[1,1],[0,0]]; v# = Conv2D strides=[1,1,1,1] padding=VALID t# f32[2,3,$C,6]{-0.1~0.1}",
    "v# = DepthwiseConv2dNative strides=[1,1,1,1] padding=SAME $a f32[3,3,$C,1]{-0.3~0.3}",
    "v# = MaxPool ksize=[1,2,2,1] strides=[1,1,1,1] padding=SAME $a",
    "v# = Mean keep_dims=true $a [1,2]",
    "v# = BatchMatMulV2 $a f32[$C,6]{-0.3~0.3}",
    "t# = Tanh $b; x# = Transpose t# [0,1,3,2]; w# = BatchMatMulV2 $a x#; v# = Mul w# 0.1",
    "s# = Shape $a; t# = Reshape $a [-1,$C]; x# = MatMul t# f32[$C,$C]{-0.3~0.3}; v# = Reshape x# s#",
    "v# = Transpose $a [0,2,1,3]",
    "v# = Transpose $a [0,1,3,2]",
    "t# = ConcatV2 ($a $b) 3; x# = Split num_split=2 3 t#; v# = Sub x# x#:1",
    "t# = ConcatV2 ($a $b) 0; x# = Split num_split=2 0 t#; v# = Identity x#:1",
    "v# = Slice $a [1,0,0,0] [1,-1,-1,-1]",
    "t# = Slice $a begin [1,-1,-1,-1]; v# = AddV2 t# $a",
    "v# = Identity $a ^$b",
    "v# = CheckNumerics message=m $a",
    "s# = Switch $a p; t# = Relu s#; x# = Neg s#:1; w# = AddV2 x# $b; v# = Merge (t# w#)",
    "s# = Switch $a true; t# = Relu s#; v# = Merge (t# s#:1)",
    "t# = If then_branch=@mix else_branch=@first Tout=[f32] p ($a $a); s# = Shape $a; v# = Reshape t# s#",
    "t# = While cond=@more body=@swap (3 $a $a); v# = AddV2 t#:1 t#:2",
    ("s# = Shape $a; x# = Reshape $a [2,-1,$C]; l# = TensorListFromTensor x# [-1,$C];"
     "o# = TensorListReserve element_dtype=f32 [-1,$C] 2;"
     "w# = While cond=@rows_left body=@project_row (2 l# o# f32[$C,$C]{-0.3~0.3});"
     "t# = TensorListStack element_dtype=f32 w#:2 [-1,$C]; v# = Reshape t# s#"),
    ("h# = VarHandleOp dtype=f32 shape=<*> shared_name=h#; s# = AssignVariableOp h# $a;"
     "t# = AssignAddVariableOp h# $a ^s#; r# = ReadVariableOp dtype=f32 h# ^t#; x# = Sub r# $a; d# = Shape $a;"
     "v# = Reshape x# d#"),
};

typedef struct generator {
    test_graph *g;
    uint32_t seed;
    int values[TEST_MAX_TENSORS], value_count;
    tfc_text log;
    bool *used; /* For each recipe, whether any graph has taken it. */
} generator;

static int pick(generator *r, int count) {
    r->seed = r->seed * 1664525U + 1013904223U;
    return (int)((r->seed >> 8) % (uint32_t)count);
}

/* Mostly the newest, so that chains form. */
static int pick_value(generator *r, int odds) {
    return r->values[pick(r, odds) ? r->value_count - 1 : pick(r, r->value_count)];
}

static test_shape shape_of(const generator *r, int value) {
    char name[16];
    snprintf(name, sizeof name, "v%d", value);
    return test_graph_shape(r->g, test_graph_output(r->g, name));
}

static bool is_usable(test_shape shape) {
    for (int i = 0; i < shape.rank; i++)
        if (shape.dims[i] < 1)
            return false;
    return shape.rank == 4;
}

static void add_step(generator *r, int step) {
    const int a = pick_value(r, 4), b = pick_value(r, 1), recipe = pick(r, TFC_COUNT_OF(recipes));
    tfc_text text = {0};
    for (const char *c = recipes[recipe]; *c; c++) {
        if (*c == '#')
            tfc_text_printf(&text, "%d", step);
        else if (*c != '$')
            tfc_text_append(&text, c, 1);
        else if (*++c == 'C')
            tfc_text_printf(&text, "%d", (int)shape_of(r, a).dims[3]);
        else
            tfc_text_printf(&text, "v%d", *c == 'a' ? a : b);
    }
    if (test_graph_add(r->g, text.data) && is_usable(shape_of(r, step))) {
        r->values[r->value_count++] = step;
        r->used[recipe] = true;
        tfc_text_printf(&r->log, "%s;\n", text.data);
    }
    tfc_text_free(&text);
}

static test_graph *start_graph(void) {
#define PAIR "a = Placeholder dtype=f32; b = Placeholder dtype=f32; "
    test_graph *g = test_graph_new("v0 = Placeholder dtype=f32 shape=<2,5,6,6>; p = Placeholder dtype=bool shape=<>;"
                                   "begin = Placeholder dtype=i32 shape=<4>");
    test_graph_define(g, "mix", "a b", PAIR "s = Sigmoid a; r = Mul s b", "r");
    test_graph_define(g, "first", "a b", PAIR "r = Identity a", "r");
    test_graph_define(g, "more", "n a b", PAIR "n = Placeholder dtype=i32; r = Greater n 0", "r");
    test_graph_define(g, "swap", "n a b", PAIR "n = Placeholder dtype=i32; m = Sub n 1; s = Sub a b; t = Tanh s",
                      "m t a");
    define_row_loop(g);
    return g;
}

static bool survives_export(test_graph *g, const char *feeds, const char *fetches) {
    test_graph *copy = test_graph_new("");
    TF_Buffer *bytes = TF_NewBuffer();
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_GraphToGraphDef(g->graph, bytes, g->status);
    TF_GraphImportGraphDef(copy->graph, bytes, options, copy->status);
    expect_ok(copy->status);
    tensor_set before = test_graph_run(g, feeds, fetches), after = test_graph_run(copy, feeds, fetches);
    bool same = status_is(copy->status, TF_OK, "");
    for (int i = 0; same && i < before.count; i++)
        same = tensors_match(after.tensors[i], before.tensors[i], COMPARE_EXACT, stderr);
    tensor_set_clear(&before);
    tensor_set_clear(&after);
    TF_DeleteImportGraphDefOptions(options);
    TF_DeleteBuffer(bytes);
    test_graph_free(copy);
    return same;
}

static void check_graph(uint32_t seed, bool used[]) {
    generator r = {start_graph(), seed * 2654435761U, .value_count = 1, .used = used};
    for (int step = 1, last = 4 + pick(&r, 20); step <= last; step++)
        add_step(&r, step);
    char *feeds = must_format("v0=f32[2,5,6,6] begin=[0,0,0,0] p=%s", pick(&r, 2) ? "true" : "false");
    char *fetches = must_format("v%d v%d", r.values[r.value_count - 1], pick_value(&r, 2));
    if (!rewrites_keep_results(r.g, feeds, fetches) || !survives_export(r.g, feeds, fetches))
        fail_msg("seed %u, feeding %s and fetching %s:\n%s", seed, feeds, fetches, tfc_text_bytes(&r.log).data);
    free(feeds);
    free(fetches);
    tfc_text_free(&r.log);
    test_graph_free(r.g);
}

static void rewrites_and_export_change_no_result(void **count) {
    bool used[TFC_COUNT_OF(recipes)] = {0};
    for (uint32_t seed = 0; seed < *(uint32_t *)*count; seed++)
        check_graph(seed, used);
    for (size_t i = 0; i < TFC_COUNT_OF(recipes); i++)
        if (!used[i])
            fail_msg("no graph took the recipe \"%s\"", recipes[i]);
}

int main(int argc, char **argv) {
    uint32_t count = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 1000;
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(rewrites_and_export_change_no_result, &count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
