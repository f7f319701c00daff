#include "capture/v4l2/paths.h"

#include "core/text.h"

/* Best first. */
static const struct capture_path paths[] = {
    {"userptr", PAGES_OF_ENGINE, STEP_NONE},       {"userptr-registered", PAGES_OF_OURS, STEP_NONE},
    {"mmap", PAGES_OF_DRIVER, STEP_NONE},          {"mmap-copy", PAGES_OF_DRIVER, STEP_COPY},
    {"mmap-decode", PAGES_OF_DRIVER, STEP_DECODE}, {"userptr-decode", PAGES_OF_OURS, STEP_DECODE},
    {"libv4l2", PAGES_OF_DRIVER, STEP_CONVERT},
};
_Static_assert(COUNT_OF(paths) <= MAX_CAPTURE_PATHS, "each path needs a lesson");

static bool suits(const struct capture_path *path, const struct device_buffers *buffers)
{
    if (buffers->grant->mode.format == &mjpeg_format)
        return path->step == STEP_DECODE;
    if (buffers->device->converts)
        return path->step == STEP_CONVERT;
    /* Without a GPU, our own pages are the engine's, which have been tried. */
    if (path->pages == PAGES_OF_OURS && buffers->allocator == &host_allocator)
        return false;
    return path->step == STEP_NONE || path->step == STEP_COPY;
}

/* No other path would fare better. */
static bool is_fault_of_device(int code)
{
    return code == EBUSY || code == ENODEV || code == ENOSPC;
}

bool paths_start(struct device_buffers *buffers, enum memory_choice choice,
                 const struct source_setup *setup, struct error *passed, struct error *error)
{
    *passed = (struct error){.code = ENOTSUP};
    if (buffers->device->converts)
        error_append(passed, "the camera has no format that can be used without conversion");
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        const struct capture_path *path = &paths[index];
        const struct path_lesson *lesson = &setup->lessons->path[index];
        bool is_mapped = path->pages == PAGES_OF_DRIVER;
        if (!suits(path, buffers))
            continue;
        if (choice == (is_mapped ? MEMORY_USERPTR : MEMORY_MMAP))
            error_set(error, passed->code, "\"memory\" is \"%s\"", is_mapped ? "userptr" : "mmap");
        else if (lesson->verdict != VERDICT_NONE)
            error_set(error, lesson->code, "%s", lesson->why);
        else if (buffers_start(buffers, path, (unsigned)setup->request->buffers, error))
            return true;
        if (is_fault_of_device(error->code))
            return false;
        error_append(passed, "%s%s: %s", passed->message[0] ? "; " : "", path->name,
                     error->message);
        passed->code = error->code;
    }
    *setup->lessons = (struct lessons){0};
    return fail(error, passed->code == ETIMEDOUT ? ETIMEDOUT : EIO, "no way to capture works: %s",
                passed->message);
}

void paths_doubt(struct lessons *lessons, const struct capture_path *path, const struct error *why)
{
    struct path_lesson *lesson = &lessons->path[path - paths];
    lesson->verdict = lessons->camera_has_frames ? VERDICT_REFUSED : VERDICT_DOUBTED;
    lesson->code = why->code == ETIMEDOUT ? ETIMEDOUT : EIO;
    text_copy(lesson->why, sizeof lesson->why, why->message);
}

bool paths_confirm(struct lessons *lessons)
{
    lessons->camera_has_frames = false;
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        if (lessons->path[index].verdict == VERDICT_DOUBTED) {
            lessons->path[index].verdict = VERDICT_NONE;
            lessons->camera_has_frames = true;
        }
    }
    return !lessons->camera_has_frames;
}
