#include "daemon/output.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "config/words.h"
#include "core/npy.h"
#include "core/png_file.h"
#include "core/y4m.h"

struct output_format {
    const char *name;                           /* and the files' suffix */
    bool (*holds)(const struct format *format); /* NULL if it holds all */
    const char *nearest;                        /* what to convert the others to */
    bool (*write_frame)(FILE *file, const struct image_layout *layout, const uint8_t *pixels);
    bool (*begin)(const struct output *output, double fps); /* optional */
    bool (*end)(const struct output *output);               /* optional */
    bool is_numbered;                                       /* a file a frame */
};

static bool begin_y4m(const struct output *output, double fps)
{
    return y4m_write_header(output->files[FILE_FRAMES], &output->shape, fps);
}

static bool begin_npy(const struct output *output, UNUSED double fps)
{
    return npy_write_header(output->files[FILE_FRAMES], &output->shape, output->frames);
}

static bool end_npy(const struct output *output)
{
    return fseek(output->files[FILE_FRAMES], 0, SEEK_SET) == 0 && begin_npy(output, 0);
}

static const struct output_format output_formats[] = {
    {"raw", NULL, NULL, raw_write_frame},
    {"npy", npy_holds, "rgb24 or gray8", raw_write_frame, begin_npy, end_npy},
    {"png", png_file_holds, "rgb24, gray8 or gray16", png_file_write, .is_numbered = true},
    {"y4m", y4m_holds, "yuv420, yuyv, gray8 or gray16", y4m_write_frame, begin_y4m},
};

const struct output_format *output_format_find(const char *name, struct error *error)
{
    struct word_list names = {.count = 0};
    for (size_t index = 0; index < COUNT_OF(output_formats); index++) {
        if (strcmp(name, output_formats[index].name) == 0)
            return &output_formats[index];
        word_list_add(&names, output_formats[index].name);
    }
    fail_unknown(error, "--output-format", name, words_of(&names));
    return NULL;
}

static bool holds(const struct output_format *container, const struct format *format)
{
    return !container->holds || container->holds(format);
}

bool output_check_format(const struct output *output, const struct format *format,
                         struct error *error)
{
    if (holds(output->format, format))
        return true;
    error_set(error, EINVAL,
              "%s cannot hold %s; end the ops with a convert to %s, or use --output-format",
              output->format->name, format->name, output->format->nearest);
    for (size_t index = 0; index < COUNT_OF(output_formats); index++)
        if (holds(&output_formats[index], format))
            error_append(error, "%s %s", index > 0 ? " or" : "", output_formats[index].name);
    error_within(error, output->pipeline);
    return fail_within(error, "pipelines");
}

static const char *suffix(const struct output *output, enum output_file file)
{
    const char *const suffixes[OUTPUT_FILES] = {output->format->name, "mask", "jsonl"};
    return suffixes[file];
}

static bool is_numbered(const struct output *output, enum output_file file)
{
    return file == FILE_FRAMES && output->format->is_numbered;
}

bool output_claims(const struct output *output, const char *file_name)
{
    size_t length = strlen(output->pipeline);
    if (strncmp(file_name, output->pipeline, length) != 0)
        return false;
    const char *rest = file_name + length;
    size_t number = rest[0] == '-' ? 1 + strspn(rest + 1, "0123456789") : 0;
    for (size_t file = 0; file < OUTPUT_FILES; file++)
        if (is_numbered(output, file) == (number > 0) && rest[number] == '.' &&
            strcmp(rest + number + 1, suffix(output, file)) == 0)
            return true;
    return false;
}

static void make_path(char *path, const struct output *output, enum output_file file,
                      uint64_t frame)
{
    char number[24] = "";
    if (is_numbered(output, file))
        snprintf(number, sizeof number, "-%06" PRIu64, frame);
    snprintf(path, PATH_MAX, "%s/%s%s.%s", output->folder, output->pipeline, number,
             suffix(output, file));
}

static void open_file(struct output *output, enum output_file file)
{
    if (output->files[file] || output->error.code != 0)
        return;
    char path[PATH_MAX];
    make_path(path, output, file, output->frames);
    output->files[file] = fopen(path, "we");
    if (!output->files[file])
        error_set_errno(&output->error, "cannot create %s", path);
    else if (file != FILE_EVENTS)
        setvbuf(output->files[file], output->buffers[file], _IOFBF, ROW_BUFFER_BYTES);
}

static void check_written(struct output *output, bool was_written)
{
    if (!was_written && output->error.code == 0)
        error_set_errno(&output->error, "cannot write the output of %s", output->pipeline);
}

static void close_file(struct output *output, enum output_file file)
{
    if (output->files[file])
        check_written(output, fclose(output->files[file]) == 0);
    output->files[file] = NULL;
}

static bool write_frame(struct output *output, const struct published *frame)
{
    const struct output_format *format = output->format;
    const struct bitmask *mask = &frame->slot->mask;
    output->shape = frame->layout->shape;
    if (output->frames == 0 && format->begin && !format->begin(output, frame->slot->header->fps))
        return false;
    for (uint32_t y = 0; y < mask->height; y++)
        if (!fwrite(bitmask_row(mask, y), divide_up(mask->width, 8), 1, output->files[FILE_MASKS]))
            return false;
    char event[FRAME_JSON_SIZE];
    published_print(frame, event);
    return format->write_frame(output->files[FILE_FRAMES], frame->layout, frame->slot->pixels) &&
           fprintf(output->files[FILE_EVENTS], "%s%s}\n", event, frame->slot->results.text) > 0;
}

bool output_write(struct output *output, const struct published *frame)
{
    for (size_t file = 0; file < OUTPUT_FILES; file++)
        open_file(output, file);
    if (output->error.code == 0)
        check_written(output, write_frame(output, frame));
    if (output->format->is_numbered)
        close_file(output, FILE_FRAMES);
    output->frames += output->error.code == 0;
    return output->error.code == 0;
}

static void remove_later_frames(struct output *output)
{
    char path[PATH_MAX];
    uint64_t frame = output->frames;
    do
        make_path(path, output, FILE_FRAMES, frame++);
    while (unlink(path) == 0);
    if (errno != ENOENT)
        error_set_errno(&output->error, "cannot remove %s, which is from an earlier run", path);
}

bool output_close(struct output *output)
{
    if (output->frames > 0 && output->format->end)
        check_written(output, output->format->end(output));
    /* However few frames there were, an earlier run's must not pass for this one's. */
    for (size_t file = 0; file < OUTPUT_FILES; file++) {
        if (!is_numbered(output, file))
            open_file(output, file);
        else if (output->error.code == 0)
            remove_later_frames(output);
        close_file(output, file);
    }
    return output->error.code == 0;
}
