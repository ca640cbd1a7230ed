/* Trains a two-layer network to tell whether a point lies in a circle, saves a checkpoint, and scores that in a fresh
 * session. It uses only TensorFlow's C API, so it links either library. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tensorflow/c/c_api.h>

enum { POINTS = 256, HIDDEN = 16, VARIABLES = 4, STEPS = 2000, REPORT_EVERY = 400 };

static const char *const variable_names[VARIABLES] = {"hidden/kernel", "hidden/bias", "output/kernel", "output/bias"};
static const int64_t variable_shapes[VARIABLES][2] = {{2, HIDDEN}, {1, HIDDEN}, {HIDDEN, 1}, {1, 1}};

static TF_Graph *graph;
static TF_Status *status;

typedef struct model {
    TF_Output handles[VARIABLES], loss, accuracy;
    const TF_Operation *initializers[VARIABLES], *updates[VARIABLES], *restorers[VARIABLES], *saver;
} model;

static void check(void) {
    if (TF_GetCode(status) != TF_OK) {
        fprintf(stderr, "%s\n", TF_Message(status));
        exit(EXIT_FAILURE);
    }
}

/* ---- Adding nodes ---- */

#define INPUTS(...)                                                                                                    \
    sizeof((TF_Output[]){__VA_ARGS__}) / sizeof(TF_Output), (TF_Output[]) {                                            \
        __VA_ARGS__                                                                                                    \
    }
#define OP(type, ...) finish(begin(type, INPUTS(__VA_ARGS__)))

static TF_OperationDescription *begin(const char *type, size_t input_count, const TF_Output *inputs) {
    static int count;
    char name[64];
    snprintf(name, sizeof name, "%s_%d", type, count++);
    TF_OperationDescription *node = TF_NewOperation(graph, type, name);
    for (size_t i = 0; i < input_count; i++)
        TF_AddInput(node, inputs[i]);
    return node;
}

static TF_Output finish(TF_OperationDescription *node) {
    TF_Output output = {TF_FinishOperation(node, status), 0};
    check();
    return output;
}

static TF_Output finish_typed(TF_OperationDescription *node, const char *attribute, TF_DataType type) {
    TF_SetAttrType(node, attribute, type);
    return finish(node);
}

/* A scalar for a count of -1, otherwise a vector. Strings are given as `const char *`. */
static TF_Output constant(TF_DataType type, int64_t count, const void *values) {
    const size_t length = (size_t)llabs(count), size = type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type);
    TF_Tensor *tensor = TF_AllocateTensor(type, &count, count < 0 ? 0 : 1, length * size);
    if (type != TF_STRING)
        memcpy(TF_TensorData(tensor), values, length * size);
    for (size_t i = 0; type == TF_STRING && i < length; i++) {
        const char *text = ((const char *const *)values)[i];
        TF_TString *string = (TF_TString *)TF_TensorData(tensor) + i;
        TF_StringInit(string);
        TF_StringCopy(string, text, strlen(text));
    }
    TF_OperationDescription *node = begin("Const", 0, NULL);
    TF_SetAttrTensor(node, "value", tensor, status);
    TF_DeleteTensor(tensor);
    return finish_typed(node, "dtype", type);
}

static TF_Output number(float value) {
    return constant(TF_FLOAT, -1, &value);
}

/* Fresh numbers on each run, but the same ones in each session. */
static TF_Output normal(const int64_t shape[2], int seed) {
    TF_OperationDescription *node = begin("RandomStandardNormal", INPUTS(constant(TF_INT64, 2, shape)));
    TF_SetAttrInt(node, "seed", seed);
    return finish_typed(node, "dtype", TF_FLOAT);
}

static TF_Output as_floats(TF_Output truths) {
    return finish_typed(begin("Cast", INPUTS(truths)), "DstT", TF_FLOAT);
}

static TF_Output mean(TF_Output matrix) {
    return OP("Mean", matrix, constant(TF_INT32, 2, (int32_t[]){0, 1}));
}

/* ---- The model ---- */

static TF_Output add_variable(model *m, int i) {
    TF_OperationDescription *node = TF_NewOperation(graph, "VarHandleOp", variable_names[i]);
    TF_SetAttrString(node, "shared_name", variable_names[i], strlen(variable_names[i]));
    TF_SetAttrShape(node, "shape", variable_shapes[i], 2);
    m->handles[i] = finish_typed(node, "dtype", TF_FLOAT);
    m->initializers[i] = OP("AssignVariableOp", m->handles[i], normal(variable_shapes[i], 1 + i)).oper;
    return finish_typed(begin("ReadVariableOp", INPUTS(m->handles[i])), "dtype", TF_FLOAT);
}

static void add_network(model *m, const TF_Output weights[VARIABLES]) {
    TF_Output points = normal((int64_t[]){POINTS, 2}, 1 + VARIABLES);
    TF_Output last_axis = constant(TF_INT32, -1, &(int32_t){1});
    TF_Output squared_radii = OP("ExpandDims", OP("Sum", OP("Square", points), last_axis), last_axis);
    TF_Output is_inside = OP("Less", squared_radii, number(1.4F));

    TF_Output hidden = OP("Tanh", OP("AddV2", OP("MatMul", points, weights[0]), weights[1]));
    TF_Output logits = OP("AddV2", OP("MatMul", hidden, weights[2]), weights[3]);
    m->loss = mean(OP("Sub", OP("Softplus", logits), OP("Mul", logits, as_floats(is_inside))));
    m->accuracy = mean(as_floats(OP("Equal", OP("Greater", logits, number(0)), is_inside)));
}

static void add_training(model *m) {
    TF_Output gradients[VARIABLES], rate = number(0.5F);
    TF_AddGradients(graph, &m->loss, 1, m->handles, VARIABLES, NULL, status, gradients);
    check();
    for (int i = 0; i < VARIABLES; i++) {
        TF_OperationDescription *node =
            begin("ResourceApplyGradientDescent", INPUTS(m->handles[i], rate, gradients[i]));
        for (int j = 0; j < VARIABLES; j++) /* No variable changes before all the gradients are there. */
            TF_AddControlInput(node, gradients[j].oper);
        m->updates[i] = finish(node).oper;
    }
}

static void add_checkpoint(model *m, const TF_Output weights[VARIABLES], const char *path) {
    TF_Output prefix = constant(TF_STRING, -1, &path), names = constant(TF_STRING, VARIABLES, variable_names);
    TF_Output whole = constant(TF_STRING, VARIABLES, (const char *[]){"", "", "", ""});
    TF_OperationDescription *node = begin("SaveV2", INPUTS(prefix, names, whole));
    TF_AddInputList(node, weights, VARIABLES);
    m->saver = finish(node).oper;

    node = begin("RestoreV2", INPUTS(prefix, names, whole));
    TF_SetAttrTypeList(node, "dtypes", (TF_DataType[]){TF_FLOAT, TF_FLOAT, TF_FLOAT, TF_FLOAT}, VARIABLES);
    TF_Operation *restored = finish(node).oper;
    for (int i = 0; i < VARIABLES; i++)
        m->restorers[i] = OP("AssignVariableOp", m->handles[i], (TF_Output){restored, i}).oper;
}

/* ---- Running ---- */

static TF_Session *new_session(void) {
    TF_SessionOptions *options = TF_NewSessionOptions();
    TF_Session *session = TF_NewSession(graph, options, status);
    TF_DeleteSessionOptions(options);
    check();
    return session;
}

static void run(TF_Session *session, const TF_Operation *const *targets, int count) {
    TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, targets, count, NULL, status);
    check();
}

static float evaluate(TF_Session *session, TF_Output scalar) {
    TF_Tensor *result;
    TF_SessionRun(session, NULL, NULL, NULL, 0, &scalar, &result, 1, NULL, 0, NULL, status);
    check();
    const float value = *(const float *)TF_TensorData(result);
    TF_DeleteTensor(result);
    return value;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: train_circle CHECKPOINT_PREFIX\n", stderr);
        return EXIT_FAILURE;
    }
    graph = TF_NewGraph();
    status = TF_NewStatus();
    model m;
    TF_Output weights[VARIABLES];
    for (int i = 0; i < VARIABLES; i++)
        weights[i] = add_variable(&m, i);
    add_network(&m, weights);
    add_training(&m);
    add_checkpoint(&m, weights, argv[1]);

    TF_Session *session = new_session();
    run(session, m.initializers, VARIABLES);
    for (int step = 0; step <= STEPS; step++) {
        if (step % REPORT_EVERY == 0)
            printf("step %d: loss %.3f\n", step, evaluate(session, m.loss));
        run(session, m.updates, VARIABLES);
    }
    run(session, &m.saver, 1);
    TF_DeleteSession(session, status);

    session = new_session();
    run(session, m.restorers, VARIABLES);
    printf("%s gets %.0f%% of points right\n", argv[1], 100 * evaluate(session, m.accuracy));
    TF_DeleteSession(session, status);
    TF_DeleteGraph(graph);
    TF_DeleteStatus(status);
    return EXIT_SUCCESS;
}
