/* A frame's hold, its fields and its array. */
#include "ipc/python/native/native.h"

#include <structmember.h>

void ring_objects_set(struct ring_objects *ring, const struct ring_objects *source)
{
    /* Dropping a reference can run any code, so that comes last. */
    struct ring_objects old = *ring;
    *ring = source ? *source : (struct ring_objects){0};
    Py_XINCREF(ring->handle);
    Py_XINCREF(ring->pictures);
    Py_XINCREF(ring->viewers);
    Py_XDECREF(old.viewers);
    Py_XDECREF(old.pictures);
    Py_XDECREF(old.handle);
}

/* Returns whether the library's result is FRISKET_OK, and otherwise raises its exception. */
static bool check_result(int result)
{
    if (result == FRISKET_OK)
        return true;
    PyObject *library = PyImport_ImportModule("frisket._library");
    if (library) {
        Py_XDECREF(PyObject_CallMethod(library, "check", "i", result));
        Py_DECREF(library);
    }
    return false;
}

bool frame_end_hold(struct frame_object *self)
{
    bool is_whole = !self->frame.hold.ring || check_result(frisket_reader_release(&self->frame));
    ring_objects_set(&self->ring, NULL);
    return is_whole;
}

static bool require_hold(struct frame_object *self)
{
    PyObject *handle = self->ring.handle;
    PyObject *pointer = handle ? PyObject_GetAttr(handle, pointer_name) : NULL;
    bool is_held = pointer && pointer != Py_None;
    Py_XDECREF(pointer);
    if (!is_held)
        PyErr_SetString(PyExc_ValueError,
                        "the frame is no longer held; copy what you need while it is");
    return is_held;
}

static PyObject *slot_viewer(struct frame_object *self, PyObject *slot)
{
    PyObject *viewer = PyDict_GetItemWithError(self->ring.viewers, slot);
    if (viewer)
        return Py_NewRef(viewer);
    PyObject *viewers = Py_NewRef(self->ring.viewers); /* another thread may release the frame */
    viewer = PyObject_CallMethod(&self->base, "_make_viewer", NULL);
    if (viewer && PyDict_SetItem(viewers, slot, viewer) < 0)
        Py_CLEAR(viewer);
    Py_DECREF(viewers);
    return viewer;
}

static PyObject *get_array(struct frame_object *self, void *unused)
{
    (void)unused;
    PyObject *slot = require_hold(self) ? PyLong_FromSize_t(self->frame.hold.slot) : NULL;
    PyObject *viewer = slot ? slot_viewer(self, slot) : NULL;
    PyObject *array = viewer ? PyObject_CallNoArgs(viewer) : NULL;
    Py_XDECREF(viewer);
    Py_XDECREF(slot);
    return array;
}

static PyObject *get_pictures(struct frame_object *self, void *unused)
{
    (void)unused;
    return require_hold(self) ? Py_NewRef(self->ring.pictures) : NULL;
}

static PyObject *get_picture(struct frame_object *self, void *unused)
{
    (void)unused;
    const struct frisket_picture *picture = &self->frame.picture;
    return PyBytes_FromStringAndSize((const char *)picture, sizeof *picture);
}

static PyObject *get_results(struct frame_object *self, void *unused)
{
    (void)unused;
    if (!require_hold(self))
        return NULL;
    return PyBytes_FromStringAndSize(self->frame.results, (Py_ssize_t)self->frame.results_length);
}

static PyObject *get_map_scale(struct frame_object *self, void *unused)
{
    (void)unused;
    return Py_BuildValue("dd", self->frame.map_scale[0], self->frame.map_scale[1]);
}

static PyObject *get_map_offset(struct frame_object *self, void *unused)
{
    (void)unused;
    return Py_BuildValue("dd", self->frame.map_offset[0], self->frame.map_offset[1]);
}

static PyObject *check(struct frame_object *self, PyObject *unused)
{
    (void)unused;
    return check_result(frisket_reader_check(&self->frame)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *release(struct frame_object *self, PyObject *unused)
{
    (void)unused;
    return frame_end_hold(self) ? Py_NewRef(Py_None) : NULL;
}

static void destroy(struct frame_object *self)
{
    /* A forked child shares the reader's page, and would end its parent's hold. */
    if (self->frame.hold.ring && getpid() == self->owner)
        frisket_reader_release(&self->frame);
    ring_objects_set(&self->ring, NULL);
    free_instance(&self->base);
}

#define FIELD(name, type, field, meaning)                                         \
    {                                                                             \
        name, type, offsetof(struct frame_object, frame.field), READONLY, meaning \
    }

static PyMemberDef fields[] = {
    FIELD("format", T_STRING_INPLACE, picture.format, "Such as gray8."),
    FIELD("width", T_UINT, picture.width, "In pixels."),
    FIELD("height", T_UINT, picture.height, "In pixels."),
    FIELD("sequence", T_ULONGLONG, sequence, "The camera's, shared by its pipelines."),
    FIELD("generation", T_ULONGLONG, generation, "Of the settings that made it."),
    FIELD("missed", T_ULONGLONG, missed, "Frames published since the last that this reader took."),
    FIELD("driver_sequence", T_ULONGLONG, driver_sequence, "The source's own count."),
    FIELD("tag", T_ULONGLONG, tag, "What the writer of a push camera gave."),
    FIELD("timestamp_us", T_LONGLONG, timestamp_us, "Of capture, on `clock`."),
    FIELD("dequeued_us", T_LONGLONG, dequeued_us, "On the clock of time.monotonic()."),
    FIELD("published_us", T_LONGLONG, published_us, "On the clock of time.monotonic()."),
    FIELD("coverage", T_DOUBLE, coverage, "The share of the frame that is in the mask."),
    FIELD("fps", T_DOUBLE, fps, "The nominal rate."),
    FIELD("_clock", T_UINT, clock, NULL),
    {0},
};

static PyGetSetDef properties[] = {
    {"array", (getter)get_array, NULL,
     "The pixels, read-only and not copied: (height, width) or (height, width, channels).\n\n"
     "`rgbf32p` is (3, height, width). For `nv12` and `yuv420` this is the luma: see `planes`."},
    {"map_scale", (getter)get_map_scale, NULL,
     "For x and y: camera position = position here * map_scale + map_offset."},
    {"map_offset", (getter)get_map_offset},
    {"_pictures", (getter)get_pictures},
    {"_picture_bytes", (getter)get_picture},
    {"_results_text", (getter)get_results},
    {0},
};

static PyMethodDef methods[] = {
    {"check", (PyCFunction)check, METH_NOARGS,
     "Raises Broken unless all that has been read so far was this frame."},
    {"release", (PyCFunction)release, METH_NOARGS,
     "Ends the hold, and raises Broken if it had been broken. A second call does nothing."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, destroy},
    {Py_tp_members, fields},
    {Py_tp_getset, properties},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec frame_spec = {"frisket._native.Frame", sizeof(struct frame_object),
                          .flags = Py_TPFLAGS_BASETYPE, .slots = slots};
