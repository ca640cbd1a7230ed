/* Seeded random graphs, each run in one session on several shapes and kinds of data. Every element must lie within its
 * own error bound of a float64 evaluation. A copy of the graph that has been exported and imported runs beside it with
 * no rewrites, and is held to the same. The arguments, if any, are how many graphs to try and the first seed. */
#include <math.h>
#include <stdlib.h>

#include "plans.h"
#include "random_data.h"
#include "random_graph.h"
#include "random_recipes.h"
#include "reference.h"
#include "support/must.h"

enum { RUNS = 4, USUAL_GRAPH_COUNT = 1000 };

typedef struct {
    uint32_t first_seed, graph_count;
    bool *taken; /* For each recipe. */
    size_t runs, completed_runs, failed_graphs;
    size_t elements, tightly_bounded_elements;
} campaign;

static test_graph *exported_copy(test_graph *g) {
    test_graph *copy = test_graph_new("");
    TF_Buffer *bytes = TF_NewBuffer();
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TF_GraphToGraphDef(g->graph, bytes, g->status);
    TF_GraphImportGraphDef(copy->graph, bytes, options, copy->status);
    expect_ok(copy->status);
    TF_DeleteImportGraphDefOptions(options);
    TF_DeleteBuffer(bytes);
    return copy;
}

/* A session takes its widest kernels in place of those that the CPU lacks. */
static void open_sessions(chooser *c, test_graph *optimized, test_graph *plain) {
    static const char *const isas[] = {"portable", "avx2", "avx512"};
    setenv("TFC_ISA", CHOOSE_FROM(c, isas), 1);
    use_threads(optimized, 1 + choose(c, 2));
    setenv("TFC_OPTIMIZE", "0", 1);
    use_threads(plain, 1);
    unsetenv("TFC_OPTIMIZE");
}

static void assign_variables(test_graph *g, bool is_negated) {
    test_graph_run(g, is_negated ? "sign=-1.0" : "sign=1.0", "^assign");
    expect_ok(g->status);
}

static void feed(test_graph *g, const char *name, TF_Tensor *owned) {
    tensor_set_add(&g->fed_literals, test_graph_output(g, name), owned);
}

/* `c` is passed by value, so that two graphs can be given the same. */
static void feed_inputs(test_graph *g, chooser c, const test_shape shapes[IMAGE_INPUTS], bool is_negated) {
    const data_kind kind = (data_kind)choose(&c, DATA_KIND_COUNT);
    feed(g, "v0", random_input(&c, kind, &shapes[0]));
    feed(g, "v1", random_input(&c, one_in(&c, 2) ? kind : DATA_ORDINARY, &shapes[1]));
    feed(g, "p", test_tensor(one_in(&c, 2) ? "true" : "false"));
    feed(g, "begin", test_tensor("[0,0,0,0]"));
    feed(g, "sign", test_tensor(is_negated ? "-1.0" : "1.0"));
}

static bool is_within_bounds(campaign *all, const TF_Tensor *got, estimates want) {
    if (!want.values) {
        fprintf(stderr, "the reference fails");
        return false;
    }
    const test_shape shape = tensor_shape(want.values);
    if (!layout_matches(got, type_of(TF_FLOAT), &shape, stderr))
        return false;
    const float *results = TF_TensorData(got);
    for (size_t i = 0, count = tensor_count(got); i < count; i++) {
        const estimate e = estimate_at(want, i);
        if (!estimate_allows(e, results[i])) {
            fprintf(stderr, "element %zu is %.9g, want %.9g within %.3g", i, results[i], e.value, e.bound);
            return false;
        }
        all->elements++;
        all->tightly_bounded_elements += e.bound <= 1e-3 * fabs(e.value) + 1e-30;
    }
    return true;
}

/* Runs both graphs on what they have been fed. Shapes that do not fit together may fail the plain run, and then nothing
 * is asked of the other: a rewrite may have dropped the op that fails. */
static bool runs_are_right(campaign *all, const random_graph *graph, test_graph *plain) {
    char *fetches = must_format("v%d v%d", graph->results[0], graph->results[1]);
    tensor_set as_written = test_graph_run(plain, "", fetches), rewritten = test_graph_run(graph->g, "", fetches);
    free(fetches);
    const bool completes = TF_GetCode(plain->status) == TF_OK;
    bool is_right =
        completes ? status_is(graph->g->status, TF_OK, "") : status_is(plain->status, TF_INVALID_ARGUMENT, "");
    all->runs++;
    all->completed_runs += completes;
    reference *r = reference_new(graph->g, &graph->g->fed_literals);
    for (int i = 0; completes && is_right && i < rewritten.count; i++) {
        const estimates want = reference_evaluate(r, rewritten.outputs[i]);
        const bool is_plain_right = is_within_bounds(all, as_written.tensors[i], want);
        is_right = is_plain_right && is_within_bounds(all, rewritten.tensors[i], want);
        if (!is_right)
            fprintf(stderr, ", in v%d %s rewrites\n", graph->results[i], is_plain_right ? "with" : "without");
    }
    reference_free(r);
    tensor_set_clear(&as_written);
    tensor_set_clear(&rewritten);
    return is_right;
}

static void report(uint32_t seed, int run, const random_graph *graph, const test_shape shapes[IMAGE_INPUTS]) {
    fprintf(stderr, "seed %u, run %d, TFC_ISA=%s, on the shapes ", seed, run, getenv("TFC_ISA"));
    for (int input = 0; input < IMAGE_INPUTS; input++)
        print_shape(stderr, &shapes[input]);
    fprintf(stderr, ":\n%s\n", graph->statements.data);
}

static bool graph_is_right(campaign *all, uint32_t seed) {
    chooser c = {.seed = seed};
    random_graph graph = random_graph_new(&c, all->taken);
    test_graph *const both[] = {graph.g, exported_copy(graph.g)};
    open_sessions(&c, both[0], both[1]);
    const int reassigning_run = 1 + choose(&c, 2 * RUNS); /* Not every graph comes to it. */
    bool is_right = true;
    for (int run = 0; is_right && run < RUNS; run++) {
        test_shape shapes[IMAGE_INPUTS];
        random_graph_shapes(&graph, &c, one_in(&c, 2), shapes);
        const chooser data = {.seed = hash_mix(seed, (uint64_t)run)};
        for (int i = 0; i < 2; i++) {
            tensor_set_clear(&both[i]->fed_literals);
            if (run == 0 || run == reassigning_run)
                assign_variables(both[i], run > 0);
            feed_inputs(both[i], data, shapes, run >= reassigning_run);
        }
        is_right = runs_are_right(all, &graph, both[1]);
        if (!is_right)
            report(seed, run, &graph, shapes);
    }
    test_graph_free(both[1]);
    random_graph_free(&graph);
    return is_right;
}

static void every_element_is_within_its_bound(void **state) {
    campaign *all = *state;
    for (uint32_t i = 0; i < all->graph_count; i++)
        all->failed_graphs += !graph_is_right(all, all->first_seed + i);
    print_message("%zu of %zu runs completed, and %zu of %zu elements had a bound within 0.1%%\n", all->completed_runs,
                  all->runs, all->tightly_bounded_elements, all->elements);
    assert_int_equal(all->failed_graphs, 0);
}

/* Graphs that fail to run, and bounds that allow anything, would pass whatever the planner did. */
static void the_graphs_can_show_a_fault(void **state) {
    const campaign *all = *state;
    if (all->graph_count < USUAL_GRAPH_COUNT)
        skip();
    for (int i = 0; i < recipe_count; i++)
        if (!all->taken[i])
            fail_msg("no graph took the recipe \"%s\"", recipes[i].text);
    assert_true(all->completed_runs > all->runs * 3 / 4);
    assert_true(all->tightly_bounded_elements > all->elements / 2);
}

int main(int argc, char **argv) {
    campaign all = {
        .graph_count = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : USUAL_GRAPH_COUNT,
        .first_seed = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0,
        .taken = must_allocate((size_t)recipe_count * sizeof(bool)),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_element_is_within_its_bound, &all),
        cmocka_unit_test_prestate(the_graphs_can_show_a_fault, &all),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(all.taken);
    return failures;
}
