#include "ipc/ctl/commands.h"

struct image_layout layout_of_picture(const struct frisket_picture *picture)
{
    struct image_layout layout = {.shape = {format_find(picture->format), picture->width,
                                            picture->height, picture->color_matrix,
                                            picture->color_range}};
    for (uint32_t index = 0; index < picture->planes; index++) {
        const struct frisket_plane *plane = &picture->plane[index];
        size_t offset = (size_t)(plane->data - picture->plane[0].data);
        layout.plane[index] = (struct plane_layout){
            offset, (uint32_t)plane->stride, (uint32_t)plane->row_bytes, (uint32_t)plane->rows};
        layout.size = offset + plane->stride * plane->rows;
    }
    return layout;
}
