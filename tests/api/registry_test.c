/* What bindings ask about ops and kernels, and what the library refuses. */
#include <string.h>

#include "tensorflow/c/c_api_experimental.h"
#include "wire.h"

static void signatures_are_tensorflows(void **state) {
    (void)state;
    test_graph *g = test_graph_new("");
    TF_Buffer *def = TF_NewBuffer(), *all = TF_GetAllOpList();
    TF_GraphGetOpDef(g->graph, "Nothing", def, g->status);
    expect_error(g->status, TF_NOT_FOUND, "Nothing");
    TF_GraphGetOpDef(g->graph, "Pack", def, g->status);
    assert_true(wire_equals(def, "f1=Pack f2=(f1=values f4=T f5=N) f3=(f1=output f4=T) f4=(f1=N f2=int f5=true f6=1)"
                                 "f4=(f1=T f2=type) f4=(f1=axis f2=int f3=(f3=0))"));
    assert_non_null(memmem(all->data, all->length, def->data, def->length));
    assert_true(wire_contains(all, "f1=epsilon f2=float f3=(f4=0.0001)"));
    assert_true(wire_contains(all, "f1=field_delim f2=string f3=(f2=\",\")"));
    assert_true(wire_contains(all, "f1=delimiter f2=string f3=(f2=\"\\x09\")"));
    TF_DeleteBuffer(all);
    TF_DeleteBuffer(def);
    test_graph_free(g);
}

static void kernels_are_listed_by_op(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    TF_Buffer *all = TF_GetAllRegisteredKernels(status), *one = TF_GetRegisteredKernelsForOp("Neg", status);
    TF_Buffer *none = TF_GetRegisteredKernelsForOp("Nothing", status);
    expect_ok(status);
    assert_true(wire_contains(all, "f1=MatMul f2=CPU") && wire_contains(one, "f1=Neg f2=CPU"));
    assert_false(wire_contains(one, "f1=MatMul"));
    assert_int_equal(none->length, 0);
    TF_DeleteBuffer(all);
    TF_DeleteBuffer(one);
    TF_DeleteBuffer(none);
    TF_DeleteStatus(status);
}

static TF_Code put(TF_ApiDefMap *map, const char *text, TF_Status *status) {
    TF_ApiDefMapPut(map, text, strlen(text), status);
    return TF_GetCode(status);
}

static void api_defs_start_from_signatures_and_can_be_overridden(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    TF_Buffer *ops = wire("f1=(f1=Mix f2=(f1=a f3=f32) f2=(f1=b f3=f32) f4=(f1=n f2=int f3=(f3=4)))");
    TF_ApiDefMap *map = TF_NewApiDefMap(ops, status);
    TF_DeleteBuffer(ops);
    assert_int_equal(put(map, "op { graph_op_name: 'Mix' in_arg { name: 'c' } }", status), TF_FAILED_PRECONDITION);
    assert_int_equal(put(map, "op { graph_op_name: 'Mix' arg_order: ['a', 'a'] }", status), TF_FAILED_PRECONDITION);
    assert_int_equal(put(map, "op {", status), TF_INVALID_ARGUMENT);
    assert_int_equal(put(map,
                         "op { graph_op_name: 'Mix' visibility: HIDDEN in_arg { name: 'b' rename_to: 'z' }\n"
                         "  arg_order: ['b', 'a']\n  description: <<END\nOne \"1\".\nTwo.\nEND\n}",
                         status),
                     TF_OK);
    TF_Buffer *def = TF_ApiDefMapGet(map, "Mixer", 3, status);
    assert_true(wire_equals(def, "f1=Mix f2=3 f3=(f1=Mix) f4=(f1=a f2=a) f4=(f1=b f2=z) f6=(f1=n f2=n f3=(f3=4))"
                                 "f8=\"One \\x221\\x22.\\nTwo.\" f11=b f11=a"));
    assert_null(TF_ApiDefMapGet(map, "Mixer", 5, status));
    assert_int_equal(put(map, "", status), TF_FAILED_PRECONDITION);
    TF_DeleteBuffer(def);
    TF_DeleteApiDefMap(map);
    TF_DeleteStatus(status);
}

#ifndef TFC_ON_REFERENCE
static void servers_and_plug_ins_are_refused_with_the_reason(void **state) {
    (void)state;
    TF_Status *status = TF_NewStatus();
    assert_null(TF_NewServer("", 0, status));
    expect_error(status, TF_UNIMPLEMENTED, "this process");
    assert_null(TF_LoadPluggableDeviceLibrary("device.so", status));
    expect_error(status, TF_UNIMPLEMENTED, "plug-ins");
    TF_DeleteStatus(status);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signatures_are_tensorflows),
        cmocka_unit_test(kernels_are_listed_by_op),
        cmocka_unit_test(api_defs_start_from_signatures_and_can_be_overridden),
#ifndef TFC_ON_REFERENCE
        cmocka_unit_test(servers_and_plug_ins_are_refused_with_the_reason),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
