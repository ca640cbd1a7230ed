/* libtfc._core: tfc.h for the package's Python code, which is its only caller. _core.pyi describes each function. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <tfc/tfc.h>

/* Raises the package's exception for a status that has failed. Returns whether it was OK. */
bool check_status(const TF_Status *status);
/* Names in a model are anyone's bytes. */
PyObject *decode_name(const char *name);
PyObject *tuple_of_dims(const int64_t *dims, int rank);

/* Called once, before the next two. */
bool create_buffer_type(void);
/* From a contiguous array, which *view keeps in place until the caller releases it, or from a list of bytes. */
TF_Tensor *tensor_from_python(TF_DataType dtype, PyObject *shape, PyObject *elements, Py_buffer *view,
                              TF_Status *status);
/* The tuple (dtype, shape, elements). It takes the tensor over, even on failure. */
PyObject *tensor_to_python(TF_Tensor *tensor);

PyObject *run_signature(PyObject *module, PyObject *args);

static inline tfc_model *model_of(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, "tfc_model");
}
