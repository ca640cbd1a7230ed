/* Ops without state that older exports need, and whose results cannot be recorded because TensorFlow has dropped them.
 */
#include "support/expect.h"

static void features_fall_into_the_buckets_that_their_boundaries_end(void **state) {
    (void)state;
#ifdef TFC_ON_REFERENCE
    skip();
#endif
    test_graph *g = test_graph_new("b = BoostedTreesBucketize (f32{-1,0,0.5,2,9,nan} f32{3}) (f32{0,1,2} f32[0])");
    expect_run(g, "", "b b:1", "i32{0,0,1,2,2,0} i32{0}");
    test_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(features_fall_into_the_buckets_that_their_boundaries_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
