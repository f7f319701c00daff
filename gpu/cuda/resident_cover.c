#include "gpu/cuda/queue.h"

bool resident_cover_init(struct resident_cover *resident, const struct cover *cover,
                         uint32_t copies, struct error *error)
{
    *resident = (struct resident_cover){cover};
    if (!cover)
        return true;
    resident->hidden =
        device_copy(cover->hidden.words, bitmask_bytes(cover->shape.width, cover->shape.height),
                    sizeof(uint32_t), error);
    if (!resident->hidden || !cover->colors)
        return resident->hidden != NULL;
    resident->colors =
        device_filled(copies * cover_cell_count(cover) * sizeof(struct color), 0, error);
    return resident->colors != NULL;
}

void resident_cover_finish(struct resident_cover *resident)
{
    cudaFree(resident->hidden);
    cudaFree(resident->colors);
}

cudaError_t resident_cover_send(const struct resident_cover *resident, uint32_t copy,
                                struct lane *lane, struct device_cover *sent)
{
    const struct cover *cover = resident->cover;
    if (!cover)
        return cudaSuccess;
    *sent = (struct device_cover){resident->hidden, bitmask_bytes(cover->shape.width, 1), NULL,
                                  cover->grid, cover->black};
    if (!cover->colors)
        return cudaSuccess;
    struct color *colors = resident->colors + copy * cover_cell_count(cover);
    size_t bytes = cover_cell_count(cover) * sizeof *colors;
    sent->colors = colors;
    lane->known_bytes.read += bytes;
    /* The source is pageable, so the runtime has taken its copy by the time that this returns. */
    return cudaMemcpyAsync(colors, cover->colors, bytes, cudaMemcpyHostToDevice, lane->stream);
}
