/* A pipeline's mask: its steps, applied in order to an empty mask.
 *
 * Chains are created and destroyed by one thread at a time, since they may share steps. A chain
 * runs on the camera's thread, and its successor may be created meanwhile. */
#pragma once

#include "capture/mask/step.h"

struct mask_chain;

struct chain_request {
    struct items steps; /* none means every pixel */
    const struct image_shape *shape;
    struct board *board;

    /* Optional: the chain that this one replaces, for the same picture, and the steps that made
     * it. Unchanged steps are shared, so they keep their state and are not drawn again. */
    const struct mask_chain *previous;
    struct items previous_steps;
};

/* An error's path starts within the list of steps. */
struct mask_chain *mask_chain_create(const struct chain_request *request, struct error *error);
void mask_chain_destroy(struct mask_chain *chain);

/* If every frame gets the same mask, a number that no other chain has; else 0. */
uint64_t mask_chain_version(const struct mask_chain *chain);

void mask_chain_check(struct mask_chain *chain, const struct mask_input *input,
                      struct mask_readiness *readiness);

/* Replaces the mask. */
void mask_chain_run(struct mask_chain *chain, const struct mask_input *input,
                    struct traced_mask canvas);

/* About how much memory a chain of these steps takes. */
size_t mask_chain_bytes(struct items steps, const struct image_shape *shape);

/* Whether their mask changes from frame to frame; and whether one of them has this key in results.
 */
bool mask_steps_vary(struct items steps);
bool mask_steps_report_as(struct items steps, const char *key);
