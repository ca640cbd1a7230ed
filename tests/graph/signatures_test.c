/* The embedded table of signatures, and its parser. */
#include "ir/signatures.h"

#include "ir/signature_parser.h"
#include "op/registry.h"
#include "support/expect.h"

static void every_line_parses_and_is_found_by_its_name(void **state) {
    (void)state;
    TF_Status status = {TF_OK};
    tfc_region region = {0};
    const tfc_op_def **ops, *found;
    size_t count;
    assert_int_equal(tfc_signature_load_all(&region, &ops, &count, &status), TF_OK);
    assert_in_range(count, 1600, 2000);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(tfc_signature_load(ops[i]->name, &region, &found, &status), TF_OK);
        assert_string_equal(found->name, ops[i]->name);
    }
    static const char *const near_misses[] = {"", "A", "Ab", "Abs(", "Abs(x", "AbsV2", "Zz"};
    for (size_t i = 0; i < TFC_COUNT_OF(near_misses); i++)
        assert_false(tfc_signature_exists(near_misses[i]));
    tfc_region_free(&region);
}

static void every_implemented_op_has_a_signature(void **state) {
    (void)state;
    TF_Status status = {TF_OK};
    tfc_region region = {0};
    for (size_t i = 0; i < tfc_op_table_size; i++) {
        const tfc_op_def *def;
        if (tfc_signature_load(tfc_op_table[i].name, &region, &def, &status) != TF_OK)
            fail_msg("%s", status.message);
        assert_string_equal(def->name, tfc_op_table[i].name);
    }
    tfc_region_free(&region);
}

static void a_line_holds_arguments_attributes_and_flags(void **state) {
    (void)state;
    TF_Status status = {TF_OK};
    tfc_region region = {0};
    const tfc_op_def *op;
    assert_int_equal(
        tfc_parse_signature("_Op(a: ref N * T, b: L) -> (c: int64) {N: int >= 2; T: type in indices = int32; "
                            "L: list(type); s: list(string) = [';', ']\\x27']; f: float = -1e-04; "
                            "h: shape = [2, -1]} stateful removed_in 9",
                            &region, &op, &status),
        TF_OK);
    assert_true(op->inputs[0].is_ref && op->inputs[0].number_attr && op->inputs[0].type_attr);
    assert_string_equal(op->inputs[1].type_list_attr, "L");
    assert_int_equal(op->outputs[0].type, TF_INT64);
    assert_true(op->attrs[0].minimum == 2 && op->attrs[1].allowed->count == 2 && !op->attrs[2].default_value);
    assert_string_equal(op->attrs[3].default_value->strings[1].data, "]'");
    assert_true(op->attrs[4].default_value->floats[0] == -1e-4F);
    assert_true(tfc_shape_equal(op->attrs[5].default_value->shapes[0], TFC_SHAPE(2, -1)));
    assert_true(op->is_stateful && op->removed_in == 9);

    static const char *const malformed[] = {"_Op(a: T) -> ()", "_Op() -> (", "_Op() -> () {n: int = }",
                                            "_Op() -> () odd"};
    for (size_t i = 0; i < TFC_COUNT_OF(malformed); i++)
        assert_int_equal(tfc_parse_signature(malformed[i], &region, &op, &status), TF_INTERNAL);
    tfc_status_clear(&status);
    tfc_region_free(&region);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_line_parses_and_is_found_by_its_name),
        cmocka_unit_test(every_implemented_op_has_a_signature),
        cmocka_unit_test(a_line_holds_arguments_attributes_and_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
