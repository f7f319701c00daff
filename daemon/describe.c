#include "daemon/describe.h"

void describe_shape(cJSON *object, const struct image_shape *shape)
{
    json_add_u64(object, "width", shape->width);
    json_add_u64(object, "height", shape->height);
    cJSON_AddStringToObject(object, "format", shape->format->name);
    cJSON_AddStringToObject(object, "color_matrix", color_matrix_names[shape->matrix]);
    cJSON_AddStringToObject(object, "color_range", color_range_names[shape->range]);
}

cJSON *describe_plane(struct plane_layout plane)
{
    cJSON *object = cJSON_CreateObject();
    json_add_u64(object, "offset", plane.offset);
    json_add_u64(object, "stride", plane.stride);
    json_add_u64(object, "row_bytes", plane.row_bytes);
    json_add_u64(object, "rows", plane.rows);
    return object;
}
