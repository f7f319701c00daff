/* The table of mask steps. create() and draw() run off the frame path; the rest runs on the
 * camera's thread and allocates nothing. */
#pragma once

#include "capture/source.h"
#include "core/cover.h"
#include "core/outline.h"
#include "core/results.h"

#define MAX_STEPS 64

enum step_trait {
    STEP_DRAWS = 1,   /* it makes a mask, which `combine` joins to the one so far */
    STEP_VARIES = 2,  /* from frame to frame */
    STEP_REPORTS = 4, /* in the frame's results */
};

struct step_common {
    struct element element;
    int combine;
};

struct step_setup {
    const void *params;
    const char *name; /* "" if it has none */
    const struct image_shape *shape;
    struct board *board; /* the camera's, for masks from clients */
};

struct mask_input {
    struct covered_image image;
    const struct frame *frame; /* for what came with it; pixels are read through `image` */
    uint64_t sequence;
    int64_t dequeued_us;
    double fps;
    bool can_wait; /* false when the camera needs the buffer back */
    struct results *results;
};

/* Ordered from best to worst. */
enum mask_supply {
    MASK_READY,
    MASK_STAND_IN, /* it is missing, and `missing` says what to use */
    MASK_AWAITED,
    MASK_MISSING, /* the frame must not be published */
};

struct mask_readiness {
    enum mask_supply supply;
    int64_t deadline_us; /* if awaited */
    struct error why;    /* if it is missing, or has a stand-in */
};

struct step_class {
    struct kind kind;

    /* A shape has only this. It is called once, on an empty mask. */
    bool (*draw)(const void *params, struct bitmask *mask, struct error *error);

    /* Both optional. The state does not point into the setup's parameters. */
    void *(*create)(const struct step_setup *setup, struct error *error);
    void (*destroy)(void *state);

    /* Optional. Says whether run() has what it needs for this frame. */
    enum mask_supply (*check)(void *state, const struct mask_input *input,
                              struct mask_readiness *readiness);

    /* A step that draws replaces the mask; any other changes it in place. Where the outline is
     * empty, neither need be read or written. `input` is NULL for a step that does not vary. */
    void (*run)(void *state, const struct mask_input *input, struct traced_mask canvas);

    /* About how many masks' worth of memory it takes, for `--check`. */
    unsigned masks;
};

extern const struct step_class all_step, rect_step, ellipse_step, polygon_step, image_step,
    range_step, motion_step, client_step, invert_step, grow_step, shrink_step, linger_step;

/* Its common struct is a struct step_common. */
extern const struct family step_family;

/* For a camera whose size is not yet known: tries the shapes among these mask steps or privacy
 * shapes, to find faults that do not depend on it, such as a missing file. */
bool mask_check_shapes(struct items steps, struct error *error);
