#include "random_graph.h"

#include <stdlib.h>
#include <string.h>

#include "random_data.h"
#include "random_recipes.h"
#include "support/must.h"
#include "support/row_loop.h"

enum { MOST_VALUES = 128, MOST_EPILOGUE_STEPS = 4 };

typedef struct {
    random_graph graph;
    chooser *c;
    bool *taken;
    int step;
    int values[MOST_VALUES], value_count; /* The steps whose results later ones may use. */
    tfc_text assignments;                 /* Control inputs, such as " ^w3_0_assign". */
} builder;

/* What a recipe's marks stand for. */
typedef struct {
    int step, a, b, channels;
} marks;

static void expand(tfc_text *out, const char *pattern, const marks *m) {
    for (const char *c = pattern; *c; c++) {
        if (*c == '#') {
            tfc_text_printf(out, "%d", m->step);
        } else if (*c != '$') {
            tfc_text_append(out, c, 1);
        } else if (*++c == 'C') {
            tfc_text_printf(out, "%d", m->channels);
        } else if (*c == 'a' || *c == 'b') {
            tfc_text_printf(out, "v%d", *c == 'a' ? m->a : m->b);
        } else {
            tfc_text_printf(out, "w%d_%c", m->step, *c);
        }
    }
}

/* Takes over the text. False if the graph refuses a node. */
static bool add(builder *b, tfc_text *text) {
    b->graph.g->last_stateful = NULL; /* Otherwise a read would wait for the assignment before it. */
    const bool is_accepted = test_graph_add(b->graph.g, text->data);
    if (is_accepted)
        tfc_text_printf(&b->graph.statements, "%s;\n", text->data);
    tfc_text_free(text);
    return is_accepted;
}

static bool add_expanded(builder *b, const char *pattern, const marks *m) {
    tfc_text text = {0};
    expand(&text, pattern, m);
    return add(b, &text);
}

static void must_add(builder *b, char *pattern, const marks *m) {
    if (!add_expanded(b, pattern, m))
        die("the graph refused %s: %s", pattern, TF_Message(b->graph.g->status));
    free(pattern);
}

static void add_weight(builder *b, const recipe *r, int index, const marks *m) {
    const char *shape = r->weights[index], name[] = {'$', (char)('0' + index), 0};
    const bool is_filter = r->kind == LAYER && index == 0, has_elements = strchr(shape, '{');
    const char *elements = has_elements ? "" : is_filter ? random_filter_elements(b->c) : random_operand_elements(b->c);
    if (one_in(b->c, 2)) {
        must_add(b, must_format("%s = Const dtype=f32 value=f32%s%s", name, shape, elements), m);
        return;
    }
    /* Elements that the recipe gives keep their sign, since they may be a variance. */
    must_add(b, must_format("%s_means = Mul %s f32%s%s", name, has_elements ? "1.0" : "sign", shape, elements), m);
    const int dims_length = (int)strcspn(shape + 1, "]");
    must_add(
        b, must_format("%s_h = VarHandleOp dtype=f32 shape=<%.*s> shared_name=%s", name, dims_length, shape + 1, name),
        m);
    must_add(b, must_format("%s_assign = AssignVariableOp %s_h %s_means", name, name, name), m);
    must_add(b, must_format("%s = ReadVariableOp dtype=f32 %s_h", name, name), m);
    tfc_text_printf(&b->assignments, " ^w%d_%d_assign", m->step, index);
}

static test_shape shape_of(const builder *b, int value) {
    char name[16];
    snprintf(name, sizeof name, "v%d", value);
    return test_graph_shape(b->graph.g, test_graph_output(b->graph.g, name));
}

static int newest_value(const builder *b) {
    return b->values[b->value_count - 1];
}

static int any_value(builder *b) {
    return b->values[choose(b->c, b->value_count)];
}

static void add_step(builder *b, recipe_kind kind, int input) {
    int index;
    do
        index = choose(b->c, recipe_count);
    while (recipes[index].kind != kind);
    const recipe *r = &recipes[index];
    const marks m = {++b->step, input, any_value(b), (int)shape_of(b, input).dims[IMAGE_RANK - 1]};
    for (int i = 0; i < MOST_WEIGHTS && r->weights[i]; i++)
        add_weight(b, r, i, &m);
    if (!add_expanded(b, r->text, &m) || (r->meaning && !add_expanded(b, r->meaning, &m)))
        return;
    const test_shape shape = shape_of(b, m.step);
    if (shape.rank == IMAGE_RANK && shape.dims[IMAGE_RANK - 1] > 0) {
        b->values[b->value_count++] = m.step;
        b->taken[index] = true;
    }
}

/* Most steps take the newest value, so that there is something to fuse. */
static void add_block(builder *b, recipe_kind kind) {
    add_step(b, kind, one_in(b->c, 4) ? any_value(b) : newest_value(b));
    for (int steps = kind == LAYER ? choose(b->c, MOST_EPILOGUE_STEPS + 1) : 0; steps > 0; steps--)
        add_step(b, ELEMENTWISE, newest_value(b));
}

static void define_functions(test_graph *g) {
#define PAIR "a = Placeholder dtype=f32; b = Placeholder dtype=f32; "
    test_graph_define(g, "mix", "a b", PAIR "s = Sigmoid a; r = Mul s b", "r");
    test_graph_define(g, "first", "a b", PAIR "r = Identity a", "r");
    test_graph_define(g, "more", "n a b", PAIR "n = Placeholder dtype=i32; r = Greater n 0", "r");
    test_graph_define(g, "swap", "n a b", PAIR "n = Placeholder dtype=i32; m = Sub n 1; s = Sub a b; t = Tanh s",
                      "m t a");
    test_graph_define(g, "shift", "n a b", PAIR "n = Placeholder dtype=i32; m = Sub n 1; t = Tanh b; s = Sub a t",
                      "m s b");
    define_row_loop(g);
}

/* The channels are always declared. The second image has 1 for some of its declared dimensions. */
static void add_image(builder *b, int input) {
    test_shape *declared = &b->graph.declared[input];
    *declared = b->graph.usual;
    tfc_text text = {0};
    tfc_text_printf(&text, "v%d = Placeholder dtype=f32 shape=<", input);
    for (int axis = 0; axis < IMAGE_RANK - 1; axis++) {
        if (input == 0 ? one_in(b->c, 2) : b->graph.declared[0].dims[axis] < 0) {
            declared->dims[axis] = -1;
            tfc_text_printf(&text, "?,");
            continue;
        }
        if (input > 0 && one_in(b->c, 3))
            declared->dims[axis] = 1;
        tfc_text_printf(&text, "%d,", (int)declared->dims[axis]);
    }
    tfc_text_printf(&text, "%d>", (int)declared->dims[IMAGE_RANK - 1]);
    if (!add(b, &text))
        die("the graph refused an input");
}

random_graph random_graph_new(chooser *c, bool taken[]) {
    static const test_shape small[] = {{4, {2, 5, 6, 6}}, {4, {3, 4, 9, 1}}, {4, {1, 3, 20, 3}}, {4, {2, 3, 3, 70}}};
    static const test_shape large[] = {{4, {1, 24, 24, 32}}, {4, {1, 16, 20, 64}}}; /* Winograd's method pays here. */
    const bool is_large = one_in(c, 8);
    builder b = {
        .graph.g = test_graph_new("p = Placeholder dtype=bool shape=<>; begin = Placeholder dtype=i32 shape=<4>;"
                                  "sign = Placeholder dtype=f32 shape=<>"),
        .graph.usual = is_large ? CHOOSE_FROM(c, large) : CHOOSE_FROM(c, small),
        .c = c,
        .taken = taken,
        .step = IMAGE_INPUTS - 1,
        .values = {1, 0},
        .value_count = IMAGE_INPUTS,
    };
    define_functions(b.graph.g);
    for (int input = 0; input < IMAGE_INPUTS; input++)
        add_image(&b, input);
    /* Short graphs have tight bounds, and long ones have more ways to mislead the planner. */
    const int blocks = 1 + choose(c, !is_large && one_in(c, 3) ? 16 : 2);
    for (int i = 0; i < blocks; i++)
        add_block(&b, is_large ? LAYER : (recipe_kind)choose(c, STRUCTURE + 1));
    b.graph.results[0] = newest_value(&b);
    b.graph.results[1] = one_in(c, 2) ? any_value(&b) : newest_value(&b);

    tfc_text assign = {0};
    tfc_text_printf(&assign, "assign = NoOp%s", tfc_text_bytes(&b.assignments).data);
    add(&b, &assign);
    tfc_text_free(&b.assignments);
    return b.graph;
}

void random_graph_free(random_graph *graph) {
    test_graph_free(graph->g);
    tfc_text_free(&graph->statements);
}

void random_graph_shapes(const random_graph *graph, chooser *c, bool is_usual, test_shape shapes[IMAGE_INPUTS]) {
    static const int sizes[] = {0, 1, 1, 2, 3, 4, 7, 13};
    for (int input = 0; input < IMAGE_INPUTS; input++)
        shapes[input] = graph->declared[input];
    for (int axis = 0; axis < IMAGE_RANK; axis++) {
        if (graph->declared[0].dims[axis] >= 0)
            continue;
        const int64_t size = CHOOSE_FROM(c, sizes);
        for (int input = 0; input < IMAGE_INPUTS; input++)
            shapes[input].dims[axis] = is_usual       ? graph->usual.dims[axis]
                                       : one_in(c, 5) ? 1
                                       : axis == 0    ? size % 4
                                                      : size;
    }
}
