/* Seeded programs of nested calls, branches and loops, judged by a plain interpreter. `random_effects_test N` tries N.
 *
 * Every function takes two variables and a number x, and returns a new x. Its statements form a chain, so what they do
 * to the first variable has one right answer. Loose statements, which nothing waits for, add to the second. */
#include <stdlib.h>
#include <string.h>

#include "support/expect.h"
#include "support/must.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef TFC_ON_REFERENCE
enum { ON_REFERENCE = true };
#else
enum { ON_REFERENCE = false };
#endif

enum { FUNCTIONS = 6, MOST_STATEMENTS = 4, MODULUS = 1009, ASSERTED_MODULUS = 23 };

typedef enum { READ, WRITE, ADD, ASSERT, LOOSE, CALL, CALL_BY_NAME, IF, CASE, WHILE, KINDS } kind;

/* What waits for the end of a chain, or for one statement: a control edge, the flow of x, or both. */
typedef enum { BY_CONTROL = 1, BY_VALUE = 2, BY_BOTH = 3 } tie;

typedef struct {
    kind kind;
    int number;
    int callees[3];
    bool is_lowered;
    tie link;
} statement;

typedef struct {
    int count;
    statement statements[MOST_STATEMENTS];
    tie end;
} function;

/* The last function is the outermost, and each calls only earlier ones. */
typedef struct {
    function functions[FUNCTIONS];
    uint64_t seed, draws;
    bool runs_eagerly;
    TF_Function *made[2 * FUNCTIONS + 1];
    int made_count;
} program;

static int draw(program *p, int limit) {
    return (int)(hash_mix(p->seed, p->draws++) % (uint64_t)limit);
}

static int callee_count(const statement *s) {
    return s->kind == CASE ? 3 : s->kind == IF ? 2 : s->kind >= CALL;
}

/* One that TensorFlow is sure to honour. An eager call dissolves the calls in it, which then promise less. */
static tie choose_link(program *p, const statement *s) {
    tie ends = BY_BOTH;
    for (int i = 0; i < callee_count(s); i++)
        ends &= p->functions[s->callees[i]].end;
    const tie wanted = (tie)(1 + draw(p, 3));
    if (s->kind < CALL)
        return BY_BOTH;
    if (s->kind >= IF ? !s->is_lowered : !p->runs_eagerly)
        return wanted;
    return s->kind == CALL_BY_NAME || (ends & wanted) ? wanted : BY_BOTH;
}

static program invent(uint64_t seed) {
    program p = {.seed = seed, .runs_eagerly = seed % 3 == 0};
    for (int f = 0; f < FUNCTIONS; f++) {
        function *made = &p.functions[f];
        *made = (function){.count = 1 + draw(&p, MOST_STATEMENTS), .end = (tie)(1 + draw(&p, 3))};
        for (statement *s = made->statements; s < made->statements + made->count; s++) {
            const bool nests = f > 0 && draw(&p, FUNCTIONS + 1) <= f;
            s->kind = (kind)(nests ? CALL + draw(&p, KINDS - CALL) : draw(&p, CALL));
            s->number = 1 + draw(&p, 20);
            s->is_lowered = draw(&p, 2);
            for (int i = 0; i < callee_count(s); i++)
                s->callees[i] = draw(&p, f);
            if (s->kind == CALL_BY_NAME && p.runs_eagerly && !(p.functions[s->callees[0]].end & BY_VALUE))
                s->kind = CALL; /* Nothing could wait for its effects. */
            s->link = choose_link(&p, s);
        }
    }
    p.functions[FUNCTIONS - 1].end = BY_BOTH;
    return p;
}

/* ---- The judge ---- */

typedef struct {
    int x, chained, loose;
    bool has_failed;
    bool is_unsure; /* TensorFlow's answer turns on the order of its optimiser's passes. */
} machine;

/* The kind of graph that TensorFlow runs a statement in. A pruned one leaves out the loose statements. */
typedef enum { PRUNED, FUNCTION, EAGER_CALL } graph_kind;

/* Whether waiting for the call means waiting for all its effects. */
static bool can_dissolve(const statement *call, const function *f) {
    bool has_loose = false, has_tail = false; /* The tail is the effects that x does not follow. */
    for (const statement *s = f->statements; s < f->statements + f->count; s++) {
        has_loose |= s->kind == LOOSE;
        has_tail = s->kind != READ && s->kind < CALL;
    }
    const bool waits = call->kind == CALL ? f->end & BY_CONTROL : (f->end & BY_VALUE) || !has_tail;
    return waits && !has_loose;
}

static void interpret(const program *p, int index, graph_kind graph, machine *m) {
    const function *f = &p->functions[index];
    for (const statement *s = f->statements; s < f->statements + f->count && !m->has_failed; s++) {
        const graph_kind in_control_flow = s->is_lowered ? graph : FUNCTION;
        if (s->kind == READ) {
            m->x = (3 * m->x + m->chained) % MODULUS;
        } else if (s->kind == WRITE) {
            m->chained = m->x + s->number;
        } else if (s->kind == ADD) {
            m->chained += s->number;
        } else if (s->kind == ASSERT) {
            m->has_failed = m->x % ASSERTED_MODULUS == s->number;
        } else if (s->kind == LOOSE) {
            m->loose += graph == PRUNED ? 0 : s->number;
        } else if (s->kind == IF || s->kind == CASE) {
            interpret(p, s->callees[m->x % callee_count(s)], in_control_flow, m);
        } else if (s->kind == WHILE) {
            for (int steps = m->x % 3; steps > 0; steps--)
                interpret(p, s->callees[0], in_control_flow, m);
        } else {
            const graph_kind own = s->kind == CALL ? PRUNED : FUNCTION;
            const bool could = graph != own && graph != EAGER_CALL && can_dissolve(s, &p->functions[s->callees[0]]);
            m->is_unsure |= could && (s->link == BY_VALUE || p->runs_eagerly);
            interpret(p, s->callees[0], graph == EAGER_CALL || (could && s->link != BY_VALUE) ? graph : own, m);
        }
    }
}

/* ---- The same as a graph. Statement i takes xI, waits for afterI, and defines both for the next. ---- */

#define ADD_NODE(g, ...) add_node(g, must_format(__VA_ARGS__))

static void add_node(test_graph *g, char *text) {
    g->last_stateful = NULL;
    test_graph_add(g, text);
    expect_ok(g->status);
    free(text);
}

/* Defines sI, and its value yI. */
static void add_action(test_graph *g, const statement *s, int i) {
    const char *lowered = s->is_lowered ? "true" : "false";
    const int *callees = s->callees;
    if (s->kind == READ) {
        ADD_NODE(g, "s%d = ReadVariableOp dtype=i32 v ^after%d", i, i);
        ADD_NODE(g, "t%d = Mul x%d 3; u%d = Add t%d s%d; y%d = FloorMod u%d %d", i, i, i, i, i, i, i, MODULUS);
        return;
    }
    if (s->kind == WRITE) {
        ADD_NODE(g, "t%d = Add x%d %d; s%d = AssignVariableOp v t%d ^after%d", i, i, s->number, i, i, i);
    } else if (s->kind == ADD) {
        ADD_NODE(g, "s%d = AssignAddVariableOp v %d ^after%d", i, s->number, i);
    } else if (s->kind == ASSERT) {
        ADD_NODE(g, "t%d = FloorMod x%d %d; u%d = NotEqual t%d %d", i, i, ASSERTED_MODULUS, i, i, s->number);
        ADD_NODE(g, "s%d = Assert u%d (\"planted\") ^after%d", i, i, i);
    } else if (s->kind == LOOSE) {
        ADD_NODE(g, "AssignAddVariableOp w %d; s%d = NoOp ^after%d", s->number, i, i);
    } else if (s->kind == CALL) {
        ADD_NODE(g, "s%d = StatefulPartitionedCall f=@f%d Tout=[i32] (v w x%d) ^after%d", i, callees[0], i, i);
    } else if (s->kind == CALL_BY_NAME) {
        ADD_NODE(g, "s%d = f%d v w x%d ^after%d", i, callees[0], i, i);
    } else if (s->kind == IF) {
        ADD_NODE(g, "t%d = FloorMod x%d 2; u%d = Equal t%d 1", i, i, i, i);
        ADD_NODE(
            g,
            "s%d = If else_branch=@f%d then_branch=@f%d Tout=[i32] _lower_using_switch_merge=%s u%d (v w x%d) ^after%d",
            i, callees[0], callees[1], lowered, i, i, i);
    } else if (s->kind == CASE) {
        ADD_NODE(g, "t%d = FloorMod x%d 3", i, i);
        ADD_NODE(g,
                 "s%d = Case branches=[@f%d,@f%d,@f%d] Tout=[i32] _lower_using_switch_merge=%s t%d (v w x%d) ^after%d",
                 i, callees[0], callees[1], callees[2], lowered, i, i, i);
    } else {
        ADD_NODE(g, "t%d = FloorMod x%d 3", i, i);
        ADD_NODE(g, "s%d = While cond=@positive body=@step%d _lower_using_switch_merge=%s (x%d t%d v w) ^after%d", i,
                 callees[0], lowered, i, i, i);
    }
    ADD_NODE(g, "y%d = Identity %s%d", i, s->kind >= CALL ? "s" : "x", i);
}

/* Defines the result r, and `end` for the control output. */
static void add_chain(test_graph *g, const function *f) {
    ADD_NODE(g, "x0 = Identity x; after0 = NoOp ^x0");
    for (int i = 0; i < f->count; i++) {
        const statement *s = &f->statements[i];
        add_action(g, s, i);
        ADD_NODE(g, "x%d = Identity y%d", i + 1, i);
        if (s->link == BY_BOTH)
            ADD_NODE(g, "after%d = NoOp ^s%d ^y%d", i + 1, i, i);
        else
            ADD_NODE(g, "after%d = NoOp ^%s%d", i + 1, s->link == BY_CONTROL ? "s" : "y", i);
    }
    ADD_NODE(g, "end = NoOp ^after%d", f->count);
    if (f->end & BY_VALUE)
        ADD_NODE(g, "r = Identity x%d ^after%d", f->count, f->count);
    else
        ADD_NODE(g, "r = Identity x%d", f->count);
}

static test_graph *new_graph(const program *p, const char *statements) {
    test_graph *g = test_graph_new(statements);
    for (int i = 0; i < p->made_count; i++)
        TF_GraphCopyFunction(g->graph, p->made[i], NULL, g->status);
    return g;
}

static int find_all(const test_graph *g, const char *names, TF_Output *outputs) {
    term parsed = parse_terms(names);
    const int count = (int)parsed.count;
    for (int i = 0; i < count; i++)
        outputs[i] = test_graph_output(g, parsed.items[i].text);
    term_free(&parsed);
    return count;
}

/* Frees the body and the name. */
static void define(program *p, test_graph *body, char *name, const char *arguments, const char *results, tie end) {
    TF_Output inputs[4], outputs[4];
    const int input_count = find_all(body, arguments, inputs), output_count = find_all(body, results, outputs);
    const TF_Operation *control = TF_GraphOperationByName(body->graph, "end");
    p->made[p->made_count++] = TF_GraphToFunctionWithControlOutputs(
        body->graph, name, false, -1, NULL, input_count, inputs, output_count, outputs, NULL, (end & BY_CONTROL) != 0,
        &control, NULL, NULL, NULL, body->status);
    expect_ok(body->status);
    test_graph_free(body);
    free(name);
}

#define ARGUMENTS "v = Placeholder dtype=resource; w = Placeholder dtype=resource; x = Placeholder dtype=i32"
#define LOOP_ARGUMENTS ARGUMENTS "; n = Placeholder dtype=i32"

static void define_all(program *p) {
    define(p, new_graph(p, LOOP_ARGUMENTS "; r = Greater n 0"), must_format("positive"), "x n v w", "r", BY_VALUE);
    for (int i = 0; i < FUNCTIONS; i++) {
        test_graph *plain = new_graph(p, ARGUMENTS), *step = new_graph(p, LOOP_ARGUMENTS "; m = Sub n 1");
        add_chain(plain, &p->functions[i]);
        add_chain(step, &p->functions[i]);
        define(p, plain, must_format("f%d", i), "v w x", "r", p->functions[i].end);
        define(p, step, must_format("step%d", i), "x n v w", "r m v w", p->functions[i].end);
    }
}

/* ---- Running ---- */

static int int_of(const TF_Tensor *tensor) {
    return *(const int32_t *)TF_TensorData(tensor);
}

static void judge(const program *p, int x, machine got) {
    machine want = {.x = x};
    interpret(p, FUNCTIONS - 1, p->runs_eagerly ? EAGER_CALL : PRUNED, &want);
    if (ON_REFERENCE && got.is_unsure)
        return;
    if (ON_REFERENCE && want.is_unsure)
        got.loose = want.loose;
    if (got.has_failed != want.has_failed ||
        (!want.has_failed && (got.x != want.x || got.chained != want.chained || got.loose != want.loose)))
        fail_msg("seed %d, from %d: failed %d, x %d, chained %d, loose %d; wanted %d, %d, %d, %d", (int)p->seed, x,
                 got.has_failed, got.x, got.chained, got.loose, want.has_failed, want.x, want.chained, want.loose);
}

/* TensorFlow's optimiser breaks some functions that hold lowered control flow, which then lose their results. */
static machine outcome_of(const TF_Status *status) {
    const bool has_failed = TF_GetCode(status) != TF_OK;
    const bool is_broken = ON_REFERENCE && has_failed && !strstr(TF_Message(status), "planted");
    if (has_failed && !is_broken)
        expect_error(status, TF_INVALID_ARGUMENT, "planted");
    return (machine){.has_failed = has_failed, .is_unsure = is_broken};
}

static machine run_in_session(test_graph *g, int x) {
    expect_run(g, "", "^reset_v ^reset_w", "");
    char *feed = must_format("x=%d", x);
    tensor_set result = test_graph_run(g, feed, "r");
    machine got = outcome_of(g->status);
    if (!got.has_failed) {
        tensor_set variables = test_graph_run(g, "", "read_v read_w");
        got = (machine){int_of(result.tensors[0]), int_of(variables.tensors[0]), int_of(variables.tensors[1])};
        tensor_set_clear(&variables);
    }
    tensor_set_clear(&result);
    free(feed);
    return got;
}

#define VARIABLES "v = VarHandleOp dtype=i32 shape=<> shared_name=v; w = VarHandleOp dtype=i32 shape=<> shared_name=w"

static void check_in_session(const program *p) {
    test_graph *g = new_graph(p, VARIABLES "; x = Placeholder dtype=i32");
    for (const char *name = "vw"; *name; name++) {
        ADD_NODE(g, "reset_%c = AssignVariableOp %c 0", *name, *name);
        ADD_NODE(g, "read_%c = ReadVariableOp dtype=i32 %c", *name, *name);
    }
    add_chain(g, &p->functions[FUNCTIONS - 1]);
    for (int x = 0; x < 6; x++)
        judge(p, x, run_in_session(g, x));
    test_graph_free(g);
}

typedef struct {
    TFE_Context *context;
    TF_Status *status;
} eager;

/* Runs an op of at most one output, on inputs that end with NULL. `name` is for VarHandleOp. */
static TFE_TensorHandle *execute(const eager *e, const char *type, const char *name, TFE_TensorHandle *const *inputs) {
    TFE_Op *op = TFE_NewOp(e->context, type, e->status);
    if (strstr(type, "Var"))
        TFE_OpSetAttrType(op, "dtype", TF_INT32);
    if (name) {
        TFE_OpSetAttrString(op, "shared_name", name, strlen(name));
        TFE_OpSetAttrShape(op, "shape", NULL, 0, e->status);
    }
    for (; inputs && *inputs; inputs++)
        TFE_OpAddInput(op, *inputs, e->status);
    TFE_TensorHandle *output = NULL;
    TFE_Execute(op, &output, &(int){1}, e->status);
    TFE_DeleteOp(op);
    return TF_GetCode(e->status) == TF_OK ? output : NULL;
}

static TFE_TensorHandle *handle_of(const eager *e, int32_t value) {
    TF_Tensor *tensor = TF_AllocateTensor(TF_INT32, NULL, 0, sizeof value);
    *(int32_t *)TF_TensorData(tensor) = value;
    TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, e->status);
    TF_DeleteTensor(tensor);
    return handle;
}

static int take_int(const eager *e, TFE_TensorHandle *owned) {
    TF_Tensor *tensor = TFE_TensorHandleResolve(owned, e->status);
    const int value = int_of(tensor);
    TF_DeleteTensor(tensor);
    TFE_DeleteTensorHandle(owned);
    return value;
}

static machine run_eagerly(const eager *e, int x) {
    TFE_TensorHandle *inputs[] = {execute(e, "VarHandleOp", "v", NULL), execute(e, "VarHandleOp", "w", NULL),
                                  handle_of(e, x), NULL};
    for (int i = 0; i < 2; i++) {
        TFE_TensorHandle *zero = handle_of(e, 0);
        execute(e, "AssignVariableOp", NULL, (TFE_TensorHandle *[]){inputs[i], zero, NULL});
        TFE_DeleteTensorHandle(zero);
    }
    char *outermost = must_format("f%d", FUNCTIONS - 1);
    TFE_TensorHandle *result = execute(e, outermost, NULL, inputs);
    machine got = outcome_of(e->status);
    if (!got.has_failed) {
        got.x = take_int(e, result);
        got.chained = take_int(e, execute(e, "ReadVariableOp", NULL, (TFE_TensorHandle *[]){inputs[0], NULL}));
        got.loose = take_int(e, execute(e, "ReadVariableOp", NULL, (TFE_TensorHandle *[]){inputs[1], NULL}));
    }
    for (int i = 0; inputs[i]; i++)
        TFE_DeleteTensorHandle(inputs[i]);
    free(outermost);
    return got;
}

static void check_eagerly(const program *p) {
    TFE_ContextOptions *options = TFE_NewContextOptions();
    eager e = {.status = TF_NewStatus()};
    e.context = TFE_NewContext(options, e.status);
    for (int i = 0; i < p->made_count; i++)
        TFE_ContextAddFunction(e.context, p->made[i], e.status);
    for (int x = 0; x < 6; x++)
        judge(p, x, run_eagerly(&e, x));
    TFE_DeleteContext(e.context);
    TFE_DeleteContextOptions(options);
    TF_DeleteStatus(e.status);
}

static int program_count = ON_REFERENCE ? 150 : 700;

static void programs_have_the_effects_that_the_interpreter_gives(void **state) {
    (void)state;
    for (int seed = 0; seed < program_count; seed++) {
        program p = invent((uint64_t)seed);
        define_all(&p);
        if (p.runs_eagerly)
            check_eagerly(&p);
        else
            check_in_session(&p);
        while (p.made_count > 0)
            TF_DeleteFunction(p.made[--p.made_count]);
    }
}

int main(int argc, char **argv) {
    if (argc > 1)
        program_count = (int)strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(programs_have_the_effects_that_the_interpreter_gives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
