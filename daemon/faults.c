#include "daemon/faults.h"

static void report_fault(struct camera *camera, struct record *record, const char *noun,
                         const char *name, enum state state, const struct error *error)
{
    observer_report(&camera->service->observer, record, noun, name, state,
                    error_describe(error).text);
}

void faults_report_no_frames(struct camera *camera, enum state state, const struct error *error)
{
    const struct observer *observer = &camera->service->observer;
    const struct lineup *lineup = camera->flow.lineup;
    flow_finish_all_jobs(&camera->flow);
    if (lineup->fault.code != 0)
        report_fault(camera, &camera->record, "camera", camera->name, STATE_FAILED, &lineup->fault);
    else
        report_fault(camera, &camera->record, "camera", camera->name, state, error);
    /* Limited sockets see this, so it does not name the camera. */
    const char *reason = "its camera gives no frames";
    for (size_t index = 0; index < lineup->count; index++) {
        const struct pipeline *pipeline = lineup_pipeline(lineup, index);
        if (pipeline->fault.code == 0 &&
            record_set_state(&pipeline_track(pipeline)->record, STATE_WAITING, reason))
            observer->state(observer->context, "pipeline", pipeline->name, STATE_WAITING, reason);
    }
}

void faults_report_lineup(struct camera *camera, const struct lineup *old)
{
    const struct observer *observer = &camera->service->observer;
    const struct lineup *lineup = camera->flow.lineup;
    if (lineup->fault.code != 0)
        faults_report_no_frames(camera, STATE_FAILED, &lineup->fault);
    else if (old && old->fault.code != 0)
        observer_report(observer, &camera->record, "camera", camera->name, STATE_WAITING,
                        NO_FRAME_YET);
    for (size_t index = 0; index < lineup->count; index++) {
        const struct pipeline *pipeline = lineup_pipeline(lineup, index);
        struct record *record = &pipeline_track(pipeline)->record;
        if (pipeline->fault.code != 0)
            report_fault(camera, record, "pipeline", pipeline->name, STATE_FAILED,
                         &pipeline->fault);
        else if (record->data.state == STATE_FAILED)
            observer_report(observer, record, "pipeline", pipeline->name, STATE_WAITING,
                            NO_FRAME_YET);
    }
}
