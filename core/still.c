#include "core/still.h"

#include <stdlib.h>
#include <string.h>

#include "core/npy.h"
#include "core/png_file.h"

static bool make_room(struct still *still, struct image_layout layout, struct error *error)
{
    *still = (struct still){layout, allocate(1, layout.size, error)};
    return still->pixels != NULL;
}

/* A stream in memory has no descriptor to peek at. */
static bool starts_with(FILE *file, const char *magic)
{
    char start[16] = "";
    size_t length = strlen(magic);
    bool matches = fread(start, 1, MIN(length, sizeof start), file) == length &&
                   memcmp(start, magic, length) == 0;
    return fseek(file, 0, SEEK_SET) == 0 && matches;
}

static bool load(FILE *file, struct still *still, struct error *error)
{
    struct image_shape shape = {0};
    struct npy_array array;
    if (starts_with(file, PNG_MAGIC))
        return png_file_read_shape(file, &shape, error) &&
               make_room(still, image_layout_strided(shape, 0), error) &&
               png_file_read(file, &still->layout, still->pixels, error);
    if (starts_with(file, NPY_MAGIC))
        return npy_read_header(file, &shape, false, &array, error) &&
               make_room(still, array.layout, error) &&
               npy_read_frame(file, &array, still->pixels, error) == STREAM_FRAME;
    return fail(error, EINVAL, "it is neither a PNG nor a .npy file");
}

bool still_load(const struct named_file *named, struct still *still, struct error *error)
{
    *still = (struct still){0};
    struct error cause;
    FILE *file = named_file_open(named, &cause);
    if (!file)
        return fail(error, EINVAL, "%s", cause.message);
    bool loaded = load(file, still, &cause);
    fclose(file);
    if (loaded)
        return true;
    still_finish(still);
    return fail(error, EINVAL, "cannot read %s: %s", named->path, cause.message);
}

void still_finish(struct still *still)
{
    free(still->pixels);
    *still = (struct still){0};
}
