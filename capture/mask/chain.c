#include "capture/mask/chain.h"

#include <stdlib.h>
#include <string.h>

struct step {
    unsigned chains;
    const struct step_class *class;
    void *state;

    /* A shape, and where it has bits that are set and bits that are not. */
    struct bitmask drawn;
    struct outline set;
    struct outline unset;
};

struct link {
    struct step *step;
    enum combine combine;
    size_t index; /* in the list of steps, which may have disabled ones too */
};

struct mask_chain {
    struct link links[MAX_STEPS];
    size_t count;
    size_t first_varying;
    struct bitmask base; /* what the links before that one give */
    struct outline base_outline;
    bool base_is_empty;
    struct bitmask scratch;
    struct outline scratch_outline;
    uint64_t version;
};

static const struct step_common *common_of(const struct item *item)
{
    return item->common;
}

static const char *name_of(const struct item *item)
{
    return common_of(item)->element.name ? common_of(item)->element.name : "";
}

static void step_release(struct step *step)
{
    if (--step->chains > 0)
        return;
    if (step->state)
        step->class->destroy(step->state);
    bitmask_finish(&step->drawn);
    free(step);
}

static bool draw_shape(struct step *step, const struct item *item, const struct image_shape *shape,
                       struct error *error)
{
    if (!bitmask_init(&step->drawn, shape->width, shape->height, error) ||
        !step->class->draw(item->params, &step->drawn, error))
        return false;
    bitmask_invert(&step->drawn);
    outline_trace(&step->unset, &step->drawn);
    bitmask_invert(&step->drawn);
    outline_trace(&step->set, &step->drawn);
    return true;
}

static struct step *step_create(const struct chain_request *request, const struct item *item,
                                struct error *error)
{
    struct step *step = allocate(1, sizeof *step, error);
    if (!step)
        return NULL;
    step->chains = 1;
    step->class = (const struct step_class *)item->kind;
    bool good = true;
    if (step->class->draw) {
        good = draw_shape(step, item, request->shape, error);
    } else if (step->class->create) {
        struct step_setup setup = {item->params, name_of(item), request->shape, request->board};
        step->state = step->class->create(&setup, error);
        good = step->state != NULL;
    }
    if (good)
        return step;
    step_release(step);
    return NULL;
}

static bool chain_has_step(const struct mask_chain *chain, const struct step *step)
{
    for (size_t index = 0; index < chain->count; index++)
        if (chain->links[index].step == step)
            return true;
    return false;
}

/* A step that draws depends on nothing before it. The history of one that does not is good only
 * if all before it is unchanged. One that neither draws nor varies is run while the new chain is
 * built, when the old chain may be running it too. */
static bool can_share(const struct chain_request *request, size_t index, size_t old_index)
{
    const struct item *item = &request->steps.at[index];
    const struct item *old = &request->previous_steps.at[old_index];
    if (!item_same_params(item, old) || strcmp(name_of(item), name_of(old)) != 0)
        return false;
    if (item->kind->traits & STEP_DRAWS)
        return true;
    return item->kind->traits & STEP_VARIES &&
           items_equal(&step_family, (struct items){request->steps.at, index},
                       (struct items){request->previous_steps.at, old_index});
}

static struct step *find_or_create(const struct mask_chain *chain,
                                   const struct chain_request *request, size_t index,
                                   struct error *error)
{
    for (size_t at = 0; request->previous && at < request->previous->count; at++) {
        const struct link *old = &request->previous->links[at];
        if (can_share(request, index, old->index) && !chain_has_step(chain, old->step)) {
            old->step->chains++;
            return old->step;
        }
    }
    return step_create(request, &request->steps.at[index], error);
}

static const char *results_key(const struct item *item)
{
    return name_of(item)[0] ? name_of(item) : item->kind->name;
}

static bool is_enabled_with(const struct item *item, enum step_trait trait)
{
    return common_of(item)->element.enabled && item->kind->traits & trait;
}

bool mask_steps_vary(struct items steps)
{
    for (size_t index = 0; index < steps.count; index++)
        if (is_enabled_with(&steps.at[index], STEP_VARIES))
            return true;
    return false;
}

bool mask_steps_report_as(struct items steps, const char *key)
{
    for (size_t index = 0; index < steps.count; index++)
        if (is_enabled_with(&steps.at[index], STEP_REPORTS) &&
            strcmp(results_key(&steps.at[index]), key) == 0)
            return true;
    return false;
}

static bool check_results_key(struct items steps, size_t index, struct error *error)
{
    const char *key = results_key(&steps.at[index]);
    return !is_enabled_with(&steps.at[index], STEP_REPORTS) ||
           !mask_steps_report_as((struct items){steps.at, index}, key) ||
           fail(error, EINVAL, "two steps would report as \"%s\"; give each its own name", key);
}

static bool add_links(struct mask_chain *chain, const struct chain_request *request,
                      struct error *error)
{
    for (size_t index = 0; index < request->steps.count; index++) {
        const struct item *item = &request->steps.at[index];
        if (!common_of(item)->element.enabled)
            continue;
        struct step *step = NULL;
        if (check_results_key(request->steps, index, error))
            step = find_or_create(chain, request, index, error);
        if (!step)
            return fail_within_index(error, index);
        chain->links[chain->count++] = (struct link){step, common_of(item)->combine, index};
    }
    return true;
}

static void run_link(struct mask_chain *chain, const struct link *link,
                     const struct mask_input *input, struct traced_mask canvas)
{
    const struct step *step = link->step;
    if (step->class->draw) {
        outline_combine(canvas, &step->drawn, link->combine, &step->set, &step->unset);
    } else if (step->class->kind.traits & STEP_DRAWS) {
        step->class->run(step->state, input,
                         (struct traced_mask){chain->scratch, &chain->scratch_outline});
        outline_combine(canvas, &chain->scratch, link->combine, &chain->scratch_outline, NULL);
    } else {
        step->class->run(step->state, input, canvas);
    }
}

static bool draw_base(struct mask_chain *chain, const struct chain_request *request,
                      struct error *error)
{
    static _Atomic uint64_t last_version;
    const struct image_shape *shape = request->shape;
    if (!bitmask_init(&chain->base, shape->width, shape->height, error))
        return false;
    if (request->steps.count == 0)
        bitmask_fill(&chain->base);
    outline_fill(&chain->base_outline, shape->width, shape->height);
    for (; chain->first_varying < chain->count; chain->first_varying++) {
        const struct link *link = &chain->links[chain->first_varying];
        if (link->step->class->kind.traits & STEP_VARIES)
            break;
        run_link(chain, link, NULL, (struct traced_mask){chain->base, &chain->base_outline});
    }
    outline_trace(&chain->base_outline, &chain->base);
    if (chain->first_varying == chain->count) {
        chain->version = ++last_version;
        return true;
    }
    chain->base_is_empty = bitmask_count(&chain->base) == 0;
    outline_fill(&chain->scratch_outline, shape->width, shape->height);
    return bitmask_init(&chain->scratch, shape->width, shape->height, error);
}

struct mask_chain *mask_chain_create(const struct chain_request *request, struct error *error)
{
    struct mask_chain *chain = allocate(1, sizeof *chain, error);
    if (!chain || (add_links(chain, request, error) && draw_base(chain, request, error)))
        return chain;
    mask_chain_destroy(chain);
    return NULL;
}

void mask_chain_destroy(struct mask_chain *chain)
{
    if (!chain)
        return;
    for (size_t index = 0; index < chain->count; index++)
        step_release(chain->links[index].step);
    bitmask_finish(&chain->base);
    bitmask_finish(&chain->scratch);
    free(chain);
}

uint64_t mask_chain_version(const struct mask_chain *chain)
{
    return chain->version;
}

void mask_chain_check(struct mask_chain *chain, const struct mask_input *input,
                      struct mask_readiness *readiness)
{
    readiness->supply = MASK_READY;
    readiness->deadline_us = INT64_MAX;
    for (size_t index = chain->first_varying;
         index < chain->count && readiness->supply != MASK_MISSING; index++) {
        const struct step *step = chain->links[index].step;
        if (!step->class->check)
            continue;
        enum mask_supply supply = step->class->check(step->state, input, readiness);
        readiness->supply = MAX(readiness->supply, supply);
    }
}

void mask_chain_run(struct mask_chain *chain, const struct mask_input *input,
                    struct traced_mask canvas)
{
    const struct link *link = &chain->links[chain->first_varying];
    const struct link *end = &chain->links[chain->count];
    bool starts_afresh = link < end && chain->base_is_empty &&
                         link->step->class->kind.traits & STEP_DRAWS && link->combine == COMBINE_OR;
    if (starts_afresh) {
        link->step->class->run(link->step->state, input, canvas);
        link++;
    } else {
        outline_copy(&canvas.mask, canvas.outline, &chain->base, &chain->base_outline);
    }
    for (; link < end; link++)
        run_link(chain, link, input, canvas);
}

size_t mask_chain_bytes(struct items steps, const struct image_shape *shape)
{
    size_t masks = 2;
    for (size_t index = 0; index < steps.count; index++)
        if (common_of(&steps.at[index])->element.enabled)
            masks += ((const struct step_class *)steps.at[index].kind)->masks;
    return masks * bitmask_bytes(shape->width, shape->height);
}
