/* Values that are made inside their concatenation, among views and ops that work in place. Seeded graphs of vectors are
 * checked against the same arithmetic in plain loops. */
#include <stdlib.h>
#include <string.h>

#include "random_choices.h"
#include "support/expect.h"
#include "support/must.h"

enum { GRAPHS = 300, VALUES = 14, UNIT = 16, LONGEST = 24 * UNIT };

typedef struct value {
    int length;
    float elements[LONGEST];
} value;

static void add_statement(test_graph *g, char *statement) {
    assert_non_null(test_graph_add(g, statement));
    free(statement);
}

/* Mostly one of the latest, so that values die and their memory is used again. */
static int choose_earlier(chooser *c, int count) {
    return one_in(c, 3) ? choose(c, count) : count - 1 - choose(c, count < 3 ? count : 3);
}

static void add_value(chooser *c, test_graph *g, value *values, int index) {
    const int first = choose_earlier(c, index), second = choose_earlier(c, index), kind = choose(c, 6);
    const value *a = &values[first], *b = &values[second];
    value *out = &values[index];
    *out = *a;
    if (kind < 2 && a->length + b->length <= LONGEST) {
        out->length += b->length;
        memcpy(out->elements + a->length, b->elements, (size_t)b->length * sizeof(float));
        add_statement(g, must_format("v%d = ConcatV2 (v%d v%d) 0", index, first, second));
    } else if (kind == 2 && a->length > UNIT) {
        out->length -= UNIT;
        memcpy(out->elements, a->elements + UNIT, (size_t)out->length * sizeof(float));
        add_statement(g, must_format("v%d = Slice v%d [%d] [-1]", index, first, UNIT));
    } else if (kind == 3) {
        for (int i = 0; i < a->length; i++)
            out->elements[i] = a->elements[a->length - 1 - i];
        add_statement(g, must_format("v%d = ReverseV2 v%d [0]", index, first));
    } else if (kind == 4 && a->length == b->length) {
        for (int i = 0; i < a->length; i++)
            out->elements[i] += b->elements[i];
        add_statement(g, must_format("v%d = AddV2 v%d v%d", index, first, second));
    } else {
        for (int i = 0; i < a->length; i++)
            out->elements[i] = (float)index - a->elements[i];
        add_statement(g, must_format("v%d = Sub %d.0 v%d", index, index, first));
    }
}

static void check_graph(uint64_t seed) {
    chooser c = {seed};
    value values[VALUES] = {{.length = UNIT}};
    for (int i = 0; i < UNIT; i++)
        values[0].elements[i] = (float)i;
    test_graph *g = test_graph_new("v0 = Placeholder dtype=f32 shape=<16>");
    for (int i = 1; i < VALUES; i++)
        add_value(&c, g, values, i);
    const int fetched[] = {VALUES - 1, choose(&c, VALUES), choose(&c, VALUES)};
    add_statement(g, must_format("y = ConcatV2 (v%d v%d v%d) 0", fetched[0], fetched[1], fetched[2]));

    const TF_Output feed = {TF_GraphOperationByName(g->graph, "v0")}, fetch = {TF_GraphOperationByName(g->graph, "y")};
    TF_Session *session = TF_NewSession(g->graph, NULL, g->status);
    TF_Tensor *x = test_tensor("f32[16]{iota}"), *y = NULL;
    TF_SessionRun(session, NULL, &feed, &x, 1, &fetch, &y, 1, NULL, 0, NULL, g->status);
    expect_ok(g->status);
    const float *got = TF_TensorData(y);
    for (int i = 0; i < COUNT_OF(fetched); i++)
        for (int j = 0; j < values[fetched[i]].length; j++)
            if (*got++ != values[fetched[i]].elements[j])
                fail_msg("with seed %d, element %d of v%d is wrong", (int)seed, j, fetched[i]);
    TF_DeleteTensor(x);
    TF_DeleteTensor(y);
    TF_DeleteSession(session, g->status);
    test_graph_free(g);
}

static void parts_keep_their_values(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < GRAPHS; seed++)
        check_graph(seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(parts_keep_their_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
