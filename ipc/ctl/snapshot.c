/* `snapshot`: the newest frame as a PNG or a JPEG. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/picture.h"
#include "ipc/ctl/call.h"
#include "ipc/ctl/tap.h"

#define DEFAULT_QUALITY 90

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0;
}

static int choose_type(const struct invocation *invocation, struct picture_options *options)
{
    const char *path = invocation->words[1];
    const char *dot = strrchr(basename(path), '.');
    const char *type = dot ? dot + 1 : "png";
    if (invocation->format)
        type = invocation->format;
    if (strcasecmp(type, "jpg") == 0 || strcasecmp(type, "jpeg") == 0)
        options->type = PICTURE_JPEG;
    else if (strcasecmp(type, "png") != 0)
        return complain(EXIT_USAGE, "a snapshot is a png or a jpg, and not a %s", type);
    if (invocation->quality > 0 && options->type != PICTURE_JPEG)
        return complain(EXIT_USAGE, "--quality is for a JPEG; a PNG loses nothing");
    if (is_standard_output(path) && (invocation->json || isatty(STDOUT_FILENO)))
        return complain(EXIT_USAGE,
                        "a picture cannot go to a terminal, or beside --json; name a file");
    options->quality = invocation->quality > 0 ? (int)invocation->quality : DEFAULT_QUALITY;
    return EXIT_DONE;
}

static bool write_file(const char *path, const uint8_t *bytes, size_t size)
{
    if (is_standard_output(path))
        return fwrite(bytes, size, 1, stdout) == 1;
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool written = fwrite(bytes, size, 1, file) == 1;
    return fclose(file) == 0 && written;
}

static int save(const char *path, const struct frame_copy *frame,
                const struct picture_options *options)
{
    struct error error;
    size_t size = 0;
    uint8_t *bytes = picture_encode(&frame->layout, frame->pixels.data, options, &size, &error);
    int status = EXIT_DONE;
    if (!bytes)
        status = complain_of_error(EXIT_FAILED, path, &error);
    else if (!write_file(path, bytes, size))
        status = complain(EXIT_FAILED, "cannot write %s: %s", path, strerror(errno));
    free(bytes);
    return status;
}

static void print_details(const struct frame_copy *frame)
{
    const struct frisket_frame *details = &frame->details;
    cJSON *object = cJSON_CreateObject();
    json_add_u64(object, "sequence", details->sequence);
    json_add_u64(object, "generation", details->generation);
    json_add_u64(object, "width", details->picture.width);
    json_add_u64(object, "height", details->picture.height);
    cJSON_AddStringToObject(object, "format", details->picture.format);
    cJSON_AddNumberToObject(object, "coverage", details->coverage);
    json_add_u64(object, "tag", details->tag);
    json_add_u64(object, "age_ms", (uint64_t)MAX(clock_us() - details->published_us, 0) / 1000);
    cJSON_AddRawToObject(object, "results", frame->results);
    print_json(object);
    cJSON_Delete(object);
}

int run_snapshot(const struct invocation *invocation)
{
    struct picture_options options = {.type = PICTURE_PNG};
    int status = choose_type(invocation, &options);
    if (status != EXIT_DONE)
        return status;
    struct tap tap;
    status = tap_init(&tap, invocation, FRISKET_SNAPSHOT);
    for (bool has_frame = false; status == EXIT_DONE && !has_frame;)
        status = tap_poll(&tap, TAP_POLL_MS, &has_frame);
    options.mask = invocation->is_mask ? &tap.frame.mask : NULL;
    if (status == EXIT_DONE)
        status = save(invocation->words[1], &tap.frame, &options);
    if (status == EXIT_DONE && invocation->json)
        print_details(&tap.frame);
    tap_finish(&tap);
    return status;
}
