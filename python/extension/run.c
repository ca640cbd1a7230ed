/* One run, during which other Python threads go on, and which Ctrl-C may stop. */
#include "core.h"

#include <signal.h>

typedef struct run {
    tfc_model *model;
    const char *signature;
    int input_count, output_count;
    tfc_value *inputs, *outputs;
    Py_buffer *views; /* One for each input. */
    TF_Status *status;
} run;

/* Only the main thread's runs are stopped, so one serves. */
static tfc_cancellation interruption;

static void on_interrupt(int Py_UNUSED(number)) {
    PyErr_SetInterrupt();
    tfc_cancel(&interruption);
}

static void run_without_gil(const run *r, const tfc_cancellation *cancellation) {
    PyThreadState *thread = PyEval_SaveThread();
    tfc_model_run_cancellable(r->model, r->signature, r->inputs, r->input_count, r->outputs, r->output_count,
                              cancellation, r->status);
    PyEval_RestoreThread(thread);
}

/* Python's own handler only takes note of the signal, so another stands in for it meanwhile. False has raised. */
static bool run_until_interrupted(const run *r) {
    if (PyErr_CheckSignals() != 0)
        return false;
    interruption = (tfc_cancellation){0};
    struct sigaction ours = {.sa_handler = on_interrupt}, previous;
    sigemptyset(&ours.sa_mask);
    sigaction(SIGINT, &ours, &previous);
    run_without_gil(r, &interruption);
    sigaction(SIGINT, &previous, NULL);
    return PyErr_CheckSignals() == 0;
}

/* The keys and the elements stay in the caller's tuples, which cannot change. */
static bool take_arguments(run *r, PyObject *inputs, PyObject *output_keys) {
    for (int i = 0; i < r->input_count; i++) {
        int dtype;
        PyObject *shape, *elements;
        if (!PyArg_ParseTuple(PyTuple_GetItem(inputs, i), "siOO", &r->inputs[i].key, &dtype, &shape, &elements))
            return false;
        r->inputs[i].tensor = tensor_from_python((TF_DataType)dtype, shape, elements, &r->views[i], r->status);
        if (!r->inputs[i].tensor)
            return false;
    }
    for (int i = 0; i < r->output_count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(output_keys, i), "s", &r->outputs[i].key))
            return false;
    return true;
}

static PyObject *hand_over_outputs(run *r) {
    PyObject *list = PyList_New(r->output_count);
    for (int i = 0; list && i < r->output_count; i++) {
        PyObject *output = tensor_to_python(r->outputs[i].tensor);
        r->outputs[i].tensor = NULL;
        if (!output || PyList_SetItem(list, i, output) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *carry_out(run *r, PyObject *inputs, PyObject *output_keys, bool is_interruptible) {
    if (!take_arguments(r, inputs, output_keys))
        return NULL;
    if (!is_interruptible)
        run_without_gil(r, NULL);
    else if (!run_until_interrupted(r))
        return NULL;
    return check_status(r->status) ? hand_over_outputs(r) : NULL;
}

static void free_values(tfc_value *values, int count) {
    for (int i = 0; values && i < count; i++)
        TF_DeleteTensor(values[i].tensor);
    PyMem_Free(values);
}

PyObject *run_signature(PyObject *Py_UNUSED(module), PyObject *args) {
    run r = {0};
    PyObject *capsule, *inputs, *output_keys;
    int is_interruptible;
    if (!PyArg_ParseTuple(args, "OzO!O!p", &capsule, &r.signature, &PyTuple_Type, &inputs, &PyTuple_Type, &output_keys,
                          &is_interruptible))
        return NULL;
    r.model = model_of(capsule);
    if (!r.model)
        return NULL;
    r.input_count = (int)PyTuple_Size(inputs);
    r.output_count = (int)PyTuple_Size(output_keys);
    r.inputs = PyMem_Calloc((size_t)r.input_count, sizeof *r.inputs);
    r.outputs = PyMem_Calloc((size_t)r.output_count, sizeof *r.outputs);
    r.views = PyMem_Calloc((size_t)r.input_count, sizeof *r.views);
    r.status = TF_NewStatus();

    const bool has_memory = r.inputs && r.outputs && r.views && r.status;
    PyObject *results = has_memory ? carry_out(&r, inputs, output_keys, is_interruptible) : PyErr_NoMemory();

    free_values(r.outputs, r.output_count);
    free_values(r.inputs, r.input_count);
    for (int i = 0; r.views && i < r.input_count; i++)
        PyBuffer_Release(&r.views[i]);
    PyMem_Free(r.views);
    TF_DeleteStatus(r.status);
    return results;
}
