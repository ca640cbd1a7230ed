/* Cost grows linearly with a graph and with a loop's steps, and the stack not at all. The test counts the bytes that
 * are allocated. `guest_scale_test SIZE...` prints times instead. */
#include <stdlib.h>
#include <time.h>

#include "base/memory/alloc.h"
#include "host.h"

/* `step` is repeated, with # for its number, from 1, and $ for the one before. In `start` and `end`, # is the last
 * number, and * stands for all of v1 to v#. The input is x, which is also v0, and the result is y. */
typedef struct pattern {
    const char *name, *start, *step, *end;
    int nodes_per_step;
} pattern;

#define LAST "y = Identity v#"
#define SUM "y = AddN (*)"
#define PREDICATE "m = Max x [0,1]; p = Greater m 0.0"

static const pattern graphs[] = {
    {"chain", "", "v# = Tanh v$", LAST, 1},
    {"wide", "", "v# = Mul x #.0", SUM, 2},
    {"one value with many uses", "t = Tanh x", "a# = Add v$ t; v# = Sin a#", LAST, 2},
    {"many outputs", "t = Tile x [#,1]; u = Split num_split=# 0 t", "v# = Tanh u:$", SUM, 1},
    {"many constant outputs", "u = Unpack num=# f32[#]", "v# = Mul x u:$", SUM, 1},
    {"constant folding", "k0 = Neg 1.0", "k# = Add k$ 1.0", "y = Mul x k#", 2},
    {"control chain", "k0 = Timestamp", "k# = NoOp ^k$", "y = Identity x ^k#", 1},
    {"gated identities", "", "k# = Timestamp; v# = Identity v$ ^k#", LAST, 2},
    {"ordered fusions", "c = Timestamp; g = Identity x ^c", "a# = Mul v$ g ^c; v# = Tanh a#", LAST, 2},
    {"dense layers", "w = Neg f32[4,4]; b = Neg f32[4]", "m# = MatMul v$ w; a# = BiasAdd m# b; v# = Relu6 a#", LAST, 3},
    {"layers side by side", "", "w# = Fill [4,4] #.0; m# = MatMul x w#; v# = Relu m#", SUM, 5},
    {"variables", "",
     "h# = VarHandleOp dtype=f32 shape=<1,4>; AssignVariableOp h# v$; v# = ReadVariableOp dtype=f32 h#", LAST, 3},
    {"calls", "", "v# = negate v$", LAST, 1},
    {"branches", PREDICATE, "v# = If then_branch=@negate else_branch=@squash Tout=[f32] p (v$)", LAST, 1},
    {"switches", PREDICATE, "s# = Switch v$ p; n# = Neg s#:1; v# = Merge (s# n#)", LAST, 3},
    {"small loops", "n = Size x", "w# = While cond=@above_zero body=@count_down (n v$); v# = Identity w#:1", LAST, 2},
};

/* Each appends x to a list, # times. */
#define LIST_LOOP(body)                                                                                                \
    "e = EmptyTensorList element_dtype=f32 -1 -1; w = While cond=@more body=@" body " (# e x);"                        \
    "y = TensorListLength w:1"

static const pattern loops[] = {
    {"list in a loop", "", "", LIST_LOOP("step"), 1},
    {"list in one side of an If", "", "", LIST_LOOP("maybe_step"), 1},
    {"list in both sides of an If", "", "", LIST_LOOP("either_step"), 1},
    {"list in an inner loop", "", "", LIST_LOOP("nested_step"), 1},
};

static void define_functions(test_graph *g) {
#define X "x = Placeholder dtype=f32;"
#define N "n = Placeholder dtype=i32;"
#define L "l = Placeholder dtype=variant;"
#define COUNT N L X "m = Sub n 1; odd = FloorMod n 2;"
    test_graph_define(g, "negate", "x", X "r = Neg x", "r");
    test_graph_define(g, "squash", "x", X "r = Tanh x", "r");
    test_graph_define(g, "above_zero", "n x", N X "r = Greater n 0", "r");
    test_graph_define(g, "count_down", "n x", N X "m = Sub n 1; r = Neg x", "m r");
    test_graph_define(g, "more", "n l x", N L X "r = Greater n 0", "r");
    test_graph_define(g, "keep", "l x", L X "r = Identity l", "r");
    test_graph_define(g, "push", "l x", L X "r = TensorListPushBack l x", "r");
    test_graph_define(g, "push_two", "l x", L X "a = TensorListPushBack l x; r = TensorListPushBack a x", "r");
    test_graph_define(g, "step", "n l x", COUNT "r = TensorListPushBack l x", "m r x");
    test_graph_define(g, "maybe_step", "n l x",
                      COUNT "a = If then_branch=@push else_branch=@keep Tout=[variant] odd (l x);"
                            "r = If then_branch=@keep else_branch=@push Tout=[variant] odd (a x)",
                      "m r x");
    test_graph_define(g, "either_step", "n l x",
                      COUNT "r = If then_branch=@push else_branch=@push_two Tout=[variant] odd (l x)", "m r x");
    test_graph_define(g, "nested_step", "n l x", COUNT "w = While cond=@more body=@step (1 l x)", "m w:1 x");
}

static void add_expanded(test_graph *g, const char *template, int number) {
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    for (const char *c = template; *c; c++) {
        for (int i = 1; *c == '*' && i <= number; i++)
            fprintf(out, " v%d", i);
        if (*c == '#' || *c == '$')
            fprintf(out, "%d", *c == '#' ? number : number - 1);
        else if (*c != '*')
            fputc(*c, out);
    }
    fclose(out);
    test_graph_add(g, text);
    expect_ok(g->status);
    free(text);
}

static TF_Buffer *graph_def_of(const pattern *p, int size) {
    test_graph *g = test_graph_new("x = Placeholder dtype=f32 shape=<1,4>; v0 = Identity x");
    define_functions(g);
    const int steps = size / p->nodes_per_step;
    add_expanded(g, p->start, steps);
    for (int i = 1; *p->step && i <= steps; i++)
        add_expanded(g, p->step, i);
    add_expanded(g, p->end, steps);
    TF_Buffer *def = TF_NewBuffer();
    TF_GraphToGraphDef(g->graph, def, g->status);
    test_graph_free(g);
    return def;
}

enum { IMPORT, FIRST_RUN, NEXT_RUN, STAGES };

typedef struct cost {
    size_t bytes;
    double milliseconds[STAGES]; /* Of CPU time. */
} cost;

static cost measure(const pattern *p, int size) {
    TF_Buffer *def = graph_def_of(p, size);
    TF_Tensor *x = test_tensor("f32[1,4]{0.5}");
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    test_graph *g = test_graph_new("");
    open_session(g, 1, 0);
    cost spent = {0};
    const size_t before = tfc_bytes_asked();
    for (int stage = 0; stage < STAGES; stage++) {
        const clock_t start = clock();
        if (stage == IMPORT)
            TF_GraphImportGraphDef(g->graph, def, options, g->status);
        else
            TF_DeleteTensor(run_once(g, "x", x, "y", g->status));
        spent.milliseconds[stage] = (double)(clock() - start) * 1000 / CLOCKS_PER_SEC;
        expect_ok(g->status);
    }
    spent.bytes = tfc_bytes_asked() - before;
    test_graph_free(g);
    TF_DeleteImportGraphDefOptions(options);
    TF_DeleteTensor(x);
    TF_DeleteBuffer(def);
    return spent;
}

static void expect_linear(const pattern *patterns, size_t count) {
    enum { SMALL = IS_SANITIZED ? 100 : 500, FACTOR = 8 };
    for (const pattern *p = patterns; p < patterns + count; p++) {
        const size_t small = measure(p, SMALL).bytes, large = measure(p, SMALL * FACTOR).bytes;
        if (large > small * FACTOR * 3 / 2)
            fail_msg("%s: %zu bytes, and then %zu", p->name, small, large);
    }
}

static void measure_all(void) {
    expect_linear(graphs, sizeof graphs / sizeof *graphs);
    measure(&graphs[0], IS_SANITIZED ? 10000 : 100000);
}

static void graphs_take_linear_memory_and_no_stack(void **state) {
    (void)state;
    expect_on_small_stack(measure_all);
}

static void a_list_that_a_loop_appends_to_is_not_copied(void **state) {
    (void)state;
    expect_linear(loops, sizeof loops / sizeof *loops);
}

static void print_costs(const pattern *patterns, size_t count, int size) {
    for (const pattern *p = patterns; p < patterns + count; p++) {
        const cost spent = measure(p, size);
        printf("%-28s %7d  import %7.1f  first run %7.1f  next run %7.2f ms  %7.1f MB\n", p->name, size,
               spent.milliseconds[IMPORT], spent.milliseconds[FIRST_RUN], spent.milliseconds[NEXT_RUN],
               (double)spent.bytes / 1e6);
        fflush(stdout);
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const int size = (int)strtol(argv[i], NULL, 10);
        print_costs(graphs, sizeof graphs / sizeof *graphs, size);
        print_costs(loops, sizeof loops / sizeof *loops, size / 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graphs_take_linear_memory_and_no_stack),
        cmocka_unit_test(a_list_that_a_loop_appends_to_is_not_copied),
    };
    return argc > 1 ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}
