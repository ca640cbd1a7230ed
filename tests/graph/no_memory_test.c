/* Fails each allocation of a use of the API in turn. The error must say so, and the objects must still work. */
#include "base/alloc.h"
#include "support/expect.h"
#include "tensorflow/c/eager/c_api.h"

typedef struct fixture {
    test_graph *g;
    TF_Status *status;
    TF_Output x, y;
    TF_Tensor *three;
    TF_Buffer *exported;
} fixture;

static bool is_ok(const fixture *f) {
    return TF_GetCode(f->status) == TF_OK;
}

/* For what the functions that have no status return. */
static bool exists(const fixture *f, const void *object) {
    if (!object)
        TF_SetStatus(f->status, TF_RESOURCE_EXHAUSTED, "");
    return object != NULL;
}

static size_t node_count(const fixture *f) {
    size_t count = 0;
    while (TF_GraphNextOperation(f->g->graph, &count))
        continue;
    return count;
}

static void sweep(void (*attempt)(fixture *)) {
    for (size_t nth = 1, unused = 0; unused == 0; nth++) {
        fixture f = {test_graph_new("x = Placeholder dtype=f32; n = NoOp; y = LeakyRelu alpha=0.5 x ^n"),
                     TF_NewStatus()};
        f.x = test_graph_output(f.g, "x");
        f.y = test_graph_output(f.g, "y");
        f.three = test_tensor("-3.0");
        TF_GraphToGraphDef(f.g->graph, f.exported = TF_NewBuffer(), f.status);
        test_graph_open_session(f.g);

        tfc_fail_allocation(nth);
        attempt(&f);
        unused = tfc_fail_allocation(0);
        if (!is_ok(&f)) {
            expect_error(f.status, TF_RESOURCE_EXHAUSTED, "");
            assert_int_equal(unused, 0);
            assert_int_equal(node_count(&f), 3);
            attempt(&f);
            expect_ok(f.status);
        }
        TF_DeleteBuffer(f.exported);
        TF_DeleteTensor(f.three);
        TF_DeleteStatus(f.status);
        test_graph_free(f.g);
    }
}

static void build(fixture *f) {
    TF_OperationDescription *desc = TF_NewOperation(f->g->graph, "Pack", "z");
    TF_AddInputList(desc, (TF_Output[]){f->x, f->y}, 2);
    TF_AddControlInput(desc, f->x.oper);
    TF_ColocateWith(desc, f->x.oper);
    TF_SetAttrShape(desc, "_shape", (int64_t[]){2}, 1);
    TF_SetAttrTensor(desc, "_tensor", f->three, f->status);
    TF_FinishOperation(desc, f->status);
}

static void import(fixture *f) {
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    if (!exists(f, options))
        return;
    TF_ImportGraphDefOptionsSetUniquifyNames(options, true);
    TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, f->y);
    TF_ImportGraphDefOptionsAddReturnOperation(options, "y");
    TF_GraphImportGraphDef(f->g->graph, f->exported, options, f->status);
    TF_DeleteImportGraphDefOptions(options);
}

static void add_loop(fixture *f) {
    TF_WhileParams loop = TF_NewWhile(f->g->graph, &f->x, 1, f->status);
    if (!is_ok(f))
        return;
    TF_OperationDescription *desc = TF_NewOperation(loop.cond_graph, "IsNan", "test");
    TF_AddInput(desc, loop.cond_inputs[0]);
    loop.cond_output = (TF_Output){TF_FinishOperation(desc, f->status), 0};
    loop.body_outputs[0] = loop.body_inputs[0];
    loop.name = "loop";
    if (is_ok(f))
        TF_FinishWhile(&loop, f->status, &(TF_Output){0});
    else
        TF_AbortWhile(&loop);
}

static void run_partially(fixture *f) {
    const char *handle;
    TF_Tensor *result = NULL;
    TF_SessionPRunSetup(f->g->session, &f->x, 1, &f->y, 1, NULL, 0, &handle, f->status);
    if (is_ok(f))
        TF_SessionPRun(f->g->session, handle, &f->x, &f->three, 1, &f->y, &result, 1, NULL, 0, f->status);
    assert_true(!is_ok(f) || *(float *)TF_TensorData(result) == -1.5F);
    TF_DeleteTensor(result);
    TF_DeletePRunHandle(handle);
}

static void execute(fixture *f, TFE_Context *context, const char *type) {
    TFE_TensorHandle *input = TFE_NewTensorHandle(f->three, f->status), *output = NULL;
    TFE_Op *op = TFE_NewOp(context, type, f->status);
    TFE_OpSetAttrFloat(op, "alpha", 0.5F);
    if (is_ok(f))
        TFE_OpAddInput(op, input, f->status);
    if (is_ok(f))
        TFE_Execute(op, &output, &(int){1}, f->status);
    TF_Tensor *result = is_ok(f) ? TFE_TensorHandleResolve(output, f->status) : NULL;
    assert_true(!is_ok(f) || *(float *)TF_TensorData(result) == -1.5F);
    TF_DeleteTensor(result);
    TFE_DeleteTensorHandle(output);
    TFE_DeleteTensorHandle(input);
    TFE_DeleteOp(op);
}

static void run_eagerly(fixture *f) {
    TF_Function *function =
        TF_GraphToFunction(f->g->graph, "F", true, -1, NULL, 1, &f->x, 1, &f->y, NULL, NULL, "", f->status);
    TFE_Context *context = is_ok(f) ? TFE_NewContext(NULL, f->status) : NULL;
    if (is_ok(f))
        TFE_ContextAddFunction(context, function, f->status);
    if (is_ok(f))
        execute(f, context, "LeakyRelu");
    if (is_ok(f))
        execute(f, context, TF_FunctionName(function));
    TFE_DeleteContext(context);
    TF_DeleteFunction(function);
}

static void building_an_operation(void **state) {
    (void)state;
    sweep(build);
}

static void importing(void **state) {
    (void)state;
    sweep(import);
}

static void building_a_loop(void **state) {
    (void)state;
    sweep(add_loop);
}

static void a_partial_run(void **state) {
    (void)state;
    sweep(run_partially);
}

static void eager_ops_and_functions(void **state) {
    (void)state;
    sweep(run_eagerly);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(building_an_operation),   cmocka_unit_test(importing),
        cmocka_unit_test(building_a_loop),         cmocka_unit_test(a_partial_run),
        cmocka_unit_test(eager_ops_and_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
