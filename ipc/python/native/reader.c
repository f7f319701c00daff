/* Taking a frame that comes within the first slice of a wait, from a ring that is known. */
#include "ipc/python/native/native.h"

#include <pthread.h>

struct reader_object {
    PyObject base;
    struct frisket_reader *reader; /* valid only with a reference to the handle's pointer */
    PyObject *handle;
    pthread_mutex_t in_use; /* over `reader` */
    PyObject *frame_type;
    PyObject *timeout; /* of iterating */
    int slice_ms;
    pid_t owner;
    struct ring_objects ring;
    const void *ring_address;  /* no other ring can have it while this one is kept mapped */
    struct frame_object *last; /* that iterating gave; may be NULL */
};

static int initialize(struct reader_object *self, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    if (self->handle) {
        PyErr_SetString(PyExc_TypeError, "the reader is already open");
        return -1;
    }
    PyObject *address = NULL;
    PyObject *handle = NULL;
    PyObject *frame_type = NULL;
    PyObject *timeout = NULL;
    if (!PyArg_ParseTuple(arguments, "OOOOi", &handle, &address, &frame_type, &timeout,
                          &self->slice_ms) ||
        !(self->reader = PyLong_AsVoidPtr(address)))
        return -1;
    self->handle = Py_NewRef(handle);
    pthread_mutex_init(&self->in_use, NULL);
    self->frame_type = Py_NewRef(frame_type);
    self->timeout = Py_NewRef(timeout);
    self->owner = getpid();
    return 0;
}

/* Drops what a call returned, and tells whether it succeeded. */
static bool succeeded(PyObject *returned)
{
    Py_XDECREF(returned);
    return returned != NULL;
}

/* The caller has a reference to the handle's pointer. A thread that finds the reader in use must
 * first queue for the handle's lock, where Ctrl-C works, and then waits here for one slice. */
static int acquire(struct reader_object *self, bool has_queued, int timeout_ms,
                   struct frame_object *frame)
{
    int result = FRISKET_INTERRUPTED;
    PyThreadState *thread = PyEval_SaveThread();
    if ((has_queued ? pthread_mutex_lock : pthread_mutex_trylock)(&self->in_use) == 0) {
        result = frisket_reader_acquire(self->reader, timeout_ms, &frame->frame);
        pthread_mutex_unlock(&self->in_use);
    }
    PyEval_RestoreThread(thread);
    return result;
}

static bool wait_for_frame(struct reader_object *self, PyObject *timeout, int slice_ms,
                           struct frame_object *frame)
{
    PyObject *pointer = PyObject_GetAttr(self->handle, pointer_name);
    if (!pointer)
        return false;
    int result = pointer == Py_None ? FRISKET_CLOSED : acquire(self, false, slice_ms, frame);
    Py_DECREF(pointer);
    if (result == FRISKET_OK)
        return true;
    int spent_ms = result == FRISKET_INTERRUPTED ? 0 : slice_ms;
    return succeeded(PyObject_CallMethod(&self->base, "_wait_on", "OOi", frame, timeout, spent_ms));
}

static bool join_ring(struct reader_object *self, struct frame_object *frame)
{
    if (frame->frame.hold.ring == self->ring_address) {
        ring_objects_set(&frame->ring, &self->ring);
        return true;
    }
    PyObject *memory = PyLong_FromVoidPtr(frisket_frame_memory(&frame->frame));
    PyObject *pictures = PyObject_CallMethod(&frame->base, "_map_ring", "N", memory);
    PyObject *viewers = pictures ? PyDict_New() : NULL;
    if (viewers) {
        ring_objects_set(&frame->ring, &(struct ring_objects){self->handle, pictures, viewers});
        self->ring_address = frame->frame.hold.ring;
        ring_objects_set(&self->ring, &frame->ring);
    }
    Py_XDECREF(pictures);
    return succeeded(viewers);
}

static struct frame_object *take(struct reader_object *self, PyObject *timeout, int slice_ms)
{
    if (!self->handle) {
        PyErr_SetString(PyExc_ValueError, "the reader was never opened");
        return NULL;
    }
    /* A loop in C, such as list(), would not look for Ctrl-C. */
    if (PyErr_CheckSignals() < 0)
        return NULL;
    struct frame_object *frame =
        (struct frame_object *)PyType_GenericAlloc((PyTypeObject *)self->frame_type, 0);
    if (!frame)
        return NULL;
    frame->owner = self->owner;
    if (!wait_for_frame(self, timeout, slice_ms, frame) || !join_ring(self, frame))
        Py_CLEAR(frame);
    return frame;
}

static void set_last(struct reader_object *self, struct frame_object *frame)
{
    PyObject *old = (PyObject *)self->last;
    self->last = (struct frame_object *)Py_XNewRef((PyObject *)frame);
    Py_XDECREF(old);
}

static bool end_last_hold(struct reader_object *self)
{
    struct frame_object *last = self->last;
    self->last = NULL;
    bool is_whole = !last || frame_end_hold(last);
    Py_XDECREF((PyObject *)last);
    return is_whole;
}

static PyObject *next(struct reader_object *self)
{
    if (!end_last_hold(self))
        return NULL;
    struct frame_object *frame = take(self, self->timeout, self->slice_ms);
    if (frame)
        set_last(self, frame);
    return (PyObject *)frame;
}

static PyObject *call_take(struct reader_object *self, PyObject *arguments)
{
    PyObject *timeout = NULL;
    int slice_ms = 0;
    if (!PyArg_ParseTuple(arguments, "Oi", &timeout, &slice_ms))
        return NULL;
    return (PyObject *)take(self, timeout, slice_ms);
}

static PyObject *call_acquire(struct reader_object *self, PyObject *arguments)
{
    PyObject *pointer = NULL;
    int timeout_ms = 0;
    struct frame_object *frame = NULL;
    if (!PyArg_ParseTuple(arguments, "OiO!", &pointer, &timeout_ms, self->frame_type, &frame))
        return NULL;
    return PyLong_FromLong(acquire(self, true, timeout_ms, frame));
}

static PyObject *release_last(struct reader_object *self, PyObject *unused)
{
    (void)unused;
    return end_last_hold(self) ? Py_NewRef(Py_None) : NULL;
}

static void drop_ring(struct reader_object *self)
{
    set_last(self, NULL);
    self->ring_address = NULL;
    ring_objects_set(&self->ring, NULL);
}

static PyObject *call_drop_ring(struct reader_object *self, PyObject *unused)
{
    (void)unused;
    drop_ring(self);
    return Py_NewRef(Py_None);
}

static void destroy(struct reader_object *self)
{
    drop_ring(self);
    Py_XDECREF(self->handle);
    Py_XDECREF(self->frame_type);
    Py_XDECREF(self->timeout);
    free_instance(&self->base);
}

static PyMethodDef methods[] = {
    {"_take", (PyCFunction)call_take, METH_VARARGS},
    {"_acquire", (PyCFunction)call_acquire, METH_VARARGS},
    {"_release_last", (PyCFunction)release_last, METH_NOARGS},
    {"_drop_ring", (PyCFunction)call_drop_ring, METH_NOARGS},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_init, initialize}, {Py_tp_dealloc, destroy}, {Py_tp_iter, PyObject_SelfIter},
    {Py_tp_iternext, next},   {Py_tp_methods, methods}, {0},
};

PyType_Spec reader_spec = {"frisket._native.Reader", sizeof(struct reader_object),
                           .flags = Py_TPFLAGS_BASETYPE, .slots = slots};
