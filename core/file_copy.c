#include "core/file_copy.h"

#include <stdlib.h>
#include <string.h>

#include "core/folders.h"
#include "core/headroom.h"

static struct file_copy *read_whole(FILE *file, size_t size, struct error *error)
{
    struct file_copy *copy =
        memory_has_room(size, error) ? allocate(1, sizeof *copy + size, error) : NULL;
    if (!copy)
        return NULL;
    copy->users = 1;
    copy->size = fread(copy->bytes, 1, size, file);
    if (!ferror(file))
        return copy;
    error_set_errno(error, "cannot read the file");
    free(copy);
    return NULL;
}

struct file_copy *file_copy_read(const char *path, struct error *error)
{
    size_t size = 0;
    FILE *file = folders_open(path, &size, error);
    if (!file)
        return NULL;
    struct file_copy *copy = NULL;
    if (size > MAX_COPIED_BYTES)
        error_set(error, EFBIG, "%s has %zu bytes, and the limit is %d", path, size,
                  MAX_COPIED_BYTES);
    else
        copy = read_whole(file, size, error);
    fclose(file);
    return copy;
}

struct file_copy *file_copy_keep(struct file_copy *copy)
{
    if (copy)
        copy->users++;
    return copy;
}

void file_copy_release(struct file_copy *copy)
{
    if (copy && --copy->users == 0)
        free(copy);
}

bool file_copy_equal(const struct file_copy *first, const struct file_copy *second)
{
    return first && second && first->size == second->size &&
           memcmp(first->bytes, second->bytes, first->size) == 0;
}

FILE *named_file_open(const struct named_file *file, struct error *error)
{
    if (!file->copy)
        return folders_open(file->path, NULL, error);
    FILE *stream = fmemopen(file->copy->bytes, file->copy->size, "r");
    if (!stream)
        error_set_errno(error, "cannot read %s", file->path);
    return stream;
}
