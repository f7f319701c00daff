/* frisket._native: the steps that Python takes for every frame. Between a camera's frames the
 * caches go cold, and each line of Python then costs microseconds.
 *
 * Its two types are the bases of those in _reader.py, and call on them for all that is rare.
 * Everything here runs with the interpreter's lock, but for the wait itself. */
#pragma once

#define Py_LIMITED_API 0x030a0000 /* one build serves Python 3.10 and later */
#include <Python.h>
#include <stdbool.h>

#include "ipc/client/frisket.h"

/* Strong references to what the frames of one ring share. All are NULL or none is. */
struct ring_objects {
    PyObject *handle;   /* the reader's: a hold would end with its connection */
    PyObject *pictures; /* a SharedPictures, which keeps the ring mapped */
    PyObject *viewers;  /* a dict: for each slot, a function that makes its array */
};

struct frame_object {
    PyObject base;
    struct frisket_frame frame;
    struct ring_objects ring; /* while it is held */
    pid_t owner;              /* the process that holds it */
};

/* Of the handle's attribute that is None once it is closed. Interned, and never freed. */
extern PyObject *pointer_name;

extern PyType_Spec frame_spec;
extern PyType_Spec reader_spec;

/* Takes new references from `source`, and drops the old. NULL empties it. */
void ring_objects_set(struct ring_objects *ring, const struct ring_objects *source);

/* Ends the hold, if there is one. Returns false, having raised Broken, if it had been broken. */
bool frame_end_hold(struct frame_object *self);

/* The end of each type's destructor. */
void free_instance(PyObject *object);
