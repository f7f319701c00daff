#include "ipc/python/native/native.h"

PyObject *pointer_name;

void free_instance(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    freefunc free_memory = PyType_GetSlot(type, Py_tp_free);
    free_memory(object);
    Py_DECREF(type);
}

static bool add_type(PyObject *module, PyType_Spec *spec)
{
    PyObject *type = PyType_FromSpec(spec);
    bool is_added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return is_added;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "frisket._native", .m_size = -1};
    pointer_name = PyUnicode_InternFromString("_pointer");
    if (!pointer_name)
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_type(module, &frame_spec) && add_type(module, &reader_spec)))
        Py_CLEAR(module);
    return module;
}
