/* Frames' shapes and layouts as JSON, for the methods' results. */
#pragma once

#include "config/json.h"
#include "core/image.h"

/* Adds width, height, format, color_matrix and color_range to the object. */
void describe_shape(cJSON *object, const struct image_shape *shape);

cJSON *describe_plane(struct plane_layout plane);
