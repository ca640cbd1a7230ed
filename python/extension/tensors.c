/* Tensors to and from Python. Numbers are shared through the buffer protocol, and strings are copied. */
#include "core.h"

enum { MAX_RANK = 254 };

/* Owns a result, for as long as any array looks at its memory. */
typedef struct buffer {
    PyObject base;
    TF_Tensor *tensor;
} buffer;

static PyTypeObject *buffer_type;

static int share_buffer(PyObject *self, Py_buffer *view, int flags) {
    const TF_Tensor *tensor = ((buffer *)self)->tensor;
    return PyBuffer_FillInfo(view, self, TF_TensorData(tensor), (Py_ssize_t)TF_TensorByteSize(tensor), false, flags);
}

static void delete_buffer(PyObject *self) {
    TF_DeleteTensor(((buffer *)self)->tensor);
    PyObject_Free(self);
    Py_DECREF(buffer_type);
}

bool create_buffer_type(void) {
    static PyType_Slot slots[] = {{Py_bf_getbuffer, share_buffer}, {Py_tp_dealloc, delete_buffer}, {0}};
    static PyType_Spec spec = {"libtfc._core.Buffer", sizeof(buffer),
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots};
    buffer_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return buffer_type != NULL;
}

PyObject *tuple_of_dims(const int64_t *dims, int rank) {
    PyObject *tuple = PyTuple_New(rank);
    for (int i = 0; tuple && i < rank; i++) {
        PyObject *size = dims[i] < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(dims[i]);
        if (!size || PyTuple_SetItem(tuple, i, size) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static TF_Tensor *tensor_of_strings(PyObject *list, const int64_t *dims, int rank, TF_Status *status) {
    const Py_ssize_t count = PyList_Size(list);
    if (count < 0)
        return NULL;
    const char **strings = PyMem_Calloc((size_t)count, sizeof *strings);
    size_t *sizes = PyMem_Calloc((size_t)count, sizeof *sizes);
    if (!strings || !sizes)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && sizes && i < count; i++) {
        strings[i] = PyBytes_AsString(PyList_GetItem(list, i));
        sizes[i] = (size_t)PyBytes_Size(PyList_GetItem(list, i));
    }
    TF_Tensor *tensor = PyErr_Occurred() ? NULL : tfc_string_tensor(dims, rank, strings, sizes, status);
    PyMem_Free(sizes);
    PyMem_Free((void *)strings);
    return tensor;
}

TF_Tensor *tensor_from_python(TF_DataType dtype, PyObject *shape, PyObject *elements, Py_buffer *view,
                              TF_Status *status) {
    int64_t dims[MAX_RANK]; /* NumPy's own limit is lower. */
    const int rank = (int)Py_MIN(PyTuple_Size(shape), MAX_RANK);
    for (int i = 0; i < rank; i++)
        dims[i] = PyLong_AsLongLong(PyTuple_GetItem(shape, i));
    if (PyErr_Occurred())
        return NULL;
    TF_Tensor *tensor = NULL;
    if (dtype == TF_STRING)
        tensor = tensor_of_strings(elements, dims, rank, status);
    else if (PyObject_GetBuffer(elements, view, PyBUF_SIMPLE) == 0)
        tensor = tfc_borrow_tensor(dtype, dims, rank, view->buf, (size_t)view->len, status);
    return check_status(status) ? tensor : NULL;
}

static PyObject *list_of_strings(TF_Tensor *tensor) {
    const int64_t count = TF_TensorElementCount(tensor);
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (int64_t i = 0; list && i < count; i++) {
        size_t size;
        const char *string = tfc_get_string(tensor, i, &size);
        PyObject *bytes = PyBytes_FromStringAndSize(string, (Py_ssize_t)size);
        if (!bytes || PyList_SetItem(list, (Py_ssize_t)i, bytes) != 0)
            Py_CLEAR(list);
    }
    TF_DeleteTensor(tensor);
    return list;
}

static PyObject *buffer_of_numbers(TF_Tensor *tensor) {
    buffer *result = PyObject_New(buffer, buffer_type);
    if (result)
        result->tensor = tensor;
    else
        TF_DeleteTensor(tensor);
    return (PyObject *)result;
}

PyObject *tensor_to_python(TF_Tensor *tensor) {
    int64_t dims[MAX_RANK];
    const int rank = TF_NumDims(tensor);
    for (int i = 0; i < rank; i++)
        dims[i] = TF_Dim(tensor, i);
    const TF_DataType dtype = TF_TensorType(tensor);
    PyObject *elements = dtype == TF_STRING ? list_of_strings(tensor) : buffer_of_numbers(tensor);
    return elements ? Py_BuildValue("iNN", (int)dtype, tuple_of_dims(dims, rank), elements) : NULL;
}
