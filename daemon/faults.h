/* Telling why a camera or its pipelines give no frames. With the camera's frame lock held. */
#pragma once

#include "daemon/camera.h"

/* The source has none to give, and so the pipelines wait too. Their jobs are finished first. */
void faults_report_no_frames(struct camera *camera, enum state state, const struct error *error);

/* Reports what a new lineup could not build, and withdraws the faults that it has cured.
 * `old` may be NULL. */
void faults_report_lineup(struct camera *camera, const struct lineup *old);
