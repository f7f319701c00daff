#include "daemon/install.h"

#include <sys/eventfd.h>

#include "capture/file.h"
#include "daemon/faults.h"

static void erase_history(struct camera *camera)
{
    const struct lineup *lineup = camera->flow.lineup;
    board_forget(camera->board);
    for (size_t index = 0; lineup && index < lineup->count; index++)
        if (lineup_pipeline(lineup, index)->ring)
            ring_wipe(shared_object(lineup_pipeline(lineup, index)->ring));
}

/* With the frame lock held, which it lends back to the thread: the pipelines that stay go on while
 * those that are replaced finish their jobs. */
static void await_retirement(struct camera *camera, const struct lineup *next)
{
    while (flow_retire(&camera->flow, next)) {
        camera->successor = next;
        camera->lock_is_wanted = false;
        pthread_cond_broadcast(&camera->lock_returned);
        eventfd_write(camera->wake_fd, 1);
        pthread_cond_wait(&camera->lock_returned, &camera->frame_lock);
    }
    camera->successor = NULL;
}

struct lineup *camera_install(struct camera *camera, const struct installation *installation)
{
    camera->lock_is_wanted = true;
    pthread_mutex_lock(&camera->frame_lock);
    struct lineup *old = camera->flow.lineup;
    await_retirement(camera, installation->lineup);
    if (installation->wipes) {
        flow_finish_all_jobs(&camera->flow);
        erase_history(camera);
    }
    /* A still is shown again, under the new settings. */
    if (installation->reopens || file_source_has_shown_still(camera->flow.source)) {
        flow_abandon(&camera->flow);
        camera->source_is_outdated = true;
    }
    camera->source_needs_adjusting |= installation->adjusts;
    pthread_mutex_lock(&camera->service->view_lock);
    flow_set_lineup(&camera->flow, installation->lineup);
    lineup_date(installation->lineup, installation->generation,
                installation->reopens || installation->adjusts);
    pthread_mutex_unlock(&camera->service->view_lock);
    camera->flow.generation = installation->generation;
    faults_report_lineup(camera, old);
    camera->lock_is_wanted = false;
    pthread_cond_signal(&camera->lock_returned);
    pthread_mutex_unlock(&camera->frame_lock);
    eventfd_write(camera->wake_fd, 1);
    return old;
}

bool camera_fit_lineup(struct camera *camera, const struct camera_view *view,
                       const struct image_layout *layout, struct error *error)
{
    if (image_layout_equal(layout, &camera->flow.lineup->layout))
        return true;
    if (!service_affords(camera->service, view, layout, error))
        return false;
    struct lineup_request request = {
        .camera = *view,
        .layout = layout,
        .engine = camera->service->choice.engine,
        .board = camera->board,
        .tolerates_faults = !camera->service->is_batch,
        .previous = camera->flow.lineup,
        .previous_camera = *view,
    };
    struct installation installation = {.lineup = lineup_create(&request, error),
                                        .generation = camera->flow.generation};
    if (installation.lineup)
        lineup_destroy(camera_install(camera, &installation));
    return installation.lineup != NULL;
}
