/* Whether a pipeline takes its next frame, passes it over, gives it up, or leaves it waiting. Part
 * of the frame path; see flow.h. */
#pragma once

#include "daemon/job.h"

/* Returns whether the pipeline has dealt with the frame. */
bool offer_frame(struct flow *flow, struct job_request request);

/* Counts the frame as dropped, if the pipeline would have taken it. */
void offer_withdraw(const struct flow *flow, const struct pipeline *pipeline,
                    const struct held_frame *held);
