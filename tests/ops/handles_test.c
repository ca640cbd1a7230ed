/* Handles may be stored, but not so that they form a ring, which would leak, or a chain, which is freed by recursion.
 */
#include <stdlib.h>

#include "support/expect.h"
#include "support/must.h"

#define STACKS "a = StackV2 elem_type=resource -1; b = StackV2 elem_type=resource -1;"
#define VARIABLE "v = VarHandleOp dtype=variant shape=<*> shared_name=v;"
#define LIST_OF(handle) "e = EmptyTensorList element_dtype=resource -1 -1; list = TensorListPushBack e " handle ";"

/* Runs `first`, which must succeed, and then y. */
static void expect_refusal(const char *first, const char *statements, const char *words) {
    test_graph *g = test_graph_new(statements);
    expect_run(g, "", first, "");
    expect_run_error(g, "", "^y", TF_INVALID_ARGUMENT, words);
    test_graph_free(g);
}

static void expect_ring(const char *first, const char *statements) {
    expect_refusal(first, statements, "cannot both hold handles and have its own handle stored");
}

static void a_stored_handle_still_leads_to_its_resource(void **state) {
    (void)state;
    test_graph *g = test_graph_new("v = VarHandleOp dtype=f32 shape=<> shared_name=v; set = AssignVariableOp v 3.0;"
                                   "q = FIFOQueueV2 component_types=[resource]; put = QueueEnqueueV2 q (v);"
                                   "h = QueueDequeueV2 component_types=[resource] q; y = ReadVariableOp dtype=f32 h");
    expect_run(g, "", "^set ^put", "");
    expect_run(g, "", "y", "3.0");
    test_graph_free(g);
}

static void no_resource_holds_its_own_handle(void **state) {
    (void)state;
    expect_ring("^a", STACKS "y = StackPushV2 a a");
    expect_ring("^a", "a = TensorArrayV3 dtype=resource 1; y = TensorArrayWriteV3 a 0 a 0.0");
    expect_ring("^q", "q = FIFOQueueV2 component_types=[i32,resource]; y = QueueEnqueueV2 q (1 q)");
    expect_ring("^v", "v = VarHandleOp dtype=resource shape=<> shared_name=v; y = AssignVariableOp v v");
    expect_ring("^t", "t = MutableHashTableV2 key_dtype=i32 value_dtype=resource; y = LookupTableInsertV2 t 1 t");
}

static void nor_does_it_through_others(void **state) {
    (void)state;
    expect_ring("^first", STACKS "first = StackPushV2 a b; y = StackPushV2 first a");
    expect_ring("^list", VARIABLE LIST_OF("v") "y = AssignVariableOp v list");
    expect_ring("^o", VARIABLE LIST_OF("v") "o = OptionalFromValue (list); y = AssignVariableOp v o");
    expect_ring("^set", VARIABLE LIST_OF("v") "one = Pack (e); set = AssignVariableOp v one;"
                                              "y = ResourceScatterUpdate v 0 list");
    expect_ring("^g", "a = TensorArrayV3 dtype=resource 1; g = TensorArrayGradV3 source=s a 0.0;"
                      "y = TensorArrayWriteV3 g 0 a 0.0");
}

static void gradient_arrays_nest_only_so_deep(void **state) {
    (void)state;
    test_graph *g = test_graph_new("a0 = TensorArrayV3 dtype=f32 1");
    for (int order = 1; order <= 65; order++) {
        char *statement = must_format("a%d = TensorArrayGradV3 source=s a%d 0.0", order, order - 1);
        test_graph_add(g, statement);
        free(statement);
    }
    expect_run(g, "", "^a64", "");
    expect_run_error(g, "", "^a65", TF_INVALID_ARGUMENT, "nest at most 64 deep");
    test_graph_free(g);
}

static void a_ragged_variant_holds_no_variant(void **state) {
    (void)state;
    expect_refusal("^inner",
                   "inner = RaggedTensorToVariant batched_input=true (i64{0,1}) [1];"
                   "y = RaggedTensorToVariant batched_input=false (i64{0,1}) inner",
                   "variant");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_handle_still_leads_to_its_resource),
        cmocka_unit_test(no_resource_holds_its_own_handle),
        cmocka_unit_test(nor_does_it_through_others),
        cmocka_unit_test(gradient_arrays_nest_only_so_deep),
        cmocka_unit_test(a_ragged_variant_holds_no_variant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
