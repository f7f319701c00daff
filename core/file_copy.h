/* The bytes of a file that the config names, so that what is made from it changes when the config
 * does, and at no other time. A copy is immutable and counted. Thread-safe. */
#pragma once

#include <stdio.h>

#include "core/base.h"
#include "core/error.h"

#define MAX_COPIED_BYTES 2000000000

struct file_copy {
    _Atomic unsigned users;
    size_t size;
    uint8_t bytes[];
};

/* The field of a path parameter that `is_copied`. */
struct named_file {
    const char *path;
    struct file_copy *copy; /* NULL if none was made */
};

/* Fails as folders_open() does, or with EFBIG or ENOMEM. */
struct file_copy *file_copy_read(const char *path, struct error *error);

/* These take NULL. */
struct file_copy *file_copy_keep(struct file_copy *copy);
void file_copy_release(struct file_copy *copy);
bool file_copy_equal(const struct file_copy *first, const struct file_copy *second);

/* Opens the copy, which must outlive the stream; or the file, if there is none. */
FILE *named_file_open(const struct named_file *file, struct error *error);
