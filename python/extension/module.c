/* The module, opening a model, and its signatures. */
#include "core.h"

bool check_status(const TF_Status *status) {
    if (TF_GetCode(status) == TF_OK)
        return true;
    PyObject *errors = PyImport_ImportModule("libtfc._errors");
    PyObject *error =
        errors ? PyObject_CallMethod(errors, "from_status", "iy", (int)TF_GetCode(status), TF_Message(status)) : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    return false;
}

PyObject *decode_name(const char *name) {
    return PyUnicode_DecodeUTF8(name, (Py_ssize_t)strlen(name), "replace");
}

static void close_model(PyObject *capsule) {
    tfc_model_close(model_of(capsule));
}

static PyObject *open_model(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    tfc_model_options options = {0};
    long long timeout_ms, memory_limit;
    int precision, confined;
    if (!PyArg_ParseTuple(args, "yziiLLp", &path, &options.tags, &options.threads, &precision, &timeout_ms,
                          &memory_limit, &confined))
        return NULL;
    options.precision = precision;
    options.timeout_ms = timeout_ms;
    options.memory_limit = (uint64_t)memory_limit;
    options.confined = confined;
    TF_Status *status = TF_NewStatus();
    if (!status)
        return PyErr_NoMemory();

    PyThreadState *thread = PyEval_SaveThread();
    tfc_model *model = tfc_model_open(path, &options, status);
    PyEval_RestoreThread(thread);

    PyObject *capsule = check_status(status) ? PyCapsule_New(model, "tfc_model", close_model) : NULL;
    if (!capsule)
        tfc_model_close(model);
    TF_DeleteStatus(status);
    return capsule;
}

static PyObject *describe_port(const tfc_port *port) {
    PyObject *shape = port->rank < 0 ? Py_NewRef(Py_None) : tuple_of_dims(port->dims, port->rank);
    return Py_BuildValue("NiNN", decode_name(port->key), (int)port->dtype, shape, decode_name(port->tensor));
}

static PyObject *describe_ports(const tfc_port *ports, int count) {
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++) {
        PyObject *port = describe_port(&ports[i]);
        if (!port || PyList_SetItem(list, i, port) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *describe_signature(const tfc_signature *signature) {
    return Py_BuildValue("NNN", decode_name(signature->key), describe_ports(signature->inputs, signature->input_count),
                         describe_ports(signature->outputs, signature->output_count));
}

static PyObject *list_signatures(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const tfc_model *model = model_of(capsule);
    int count;
    const tfc_signature *signatures = tfc_model_signatures(model, &count);
    PyObject *list = model ? PyList_New(count) : NULL;
    for (int i = 0; list && i < count; i++) {
        PyObject *signature = describe_signature(&signatures[i]);
        if (!signature || PyList_SetItem(list, i, signature) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *find_default_signature(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const tfc_model *model = model_of(capsule);
    if (!model)
        return NULL;
    TF_Status *status = TF_NewStatus();
    if (!status)
        return PyErr_NoMemory();
    const tfc_signature *signature = tfc_model_signature(model, NULL, status);
    PyObject *description = check_status(status) ? describe_signature(signature) : NULL;
    TF_DeleteStatus(status);
    return description;
}

static PyObject *find_input(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule;
    const char *signature, *key;
    if (!PyArg_ParseTuple(args, "Ozs", &capsule, &signature, &key) || !model_of(capsule))
        return NULL;
    TF_Status *status = TF_NewStatus();
    if (!status)
        return PyErr_NoMemory();
    const tfc_port port = tfc_model_input(model_of(capsule), signature, key, status);
    PyObject *description = check_status(status) ? describe_port(&port) : NULL;
    TF_DeleteStatus(status);
    return description;
}

static PyMethodDef functions[] = {
    {"open", open_model, METH_VARARGS},
    {"signatures", list_signatures, METH_O},
    {"default_signature", find_default_signature, METH_O},
    {"input", find_input, METH_VARARGS},
    {"run", run_signature, METH_VARARGS},
    {NULL},
};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "libtfc._core", .m_size = -1, .m_methods = functions};
    PyObject *module = create_buffer_type() ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddStringConstant(module, "version", TFC_VERSION) != 0)
        Py_CLEAR(module);
    return module;
}
