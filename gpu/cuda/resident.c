#include "gpu/cuda/resident.h"

#define MOST_LIST_BYTES_IN_PLACE (16 << 10)

bool resident_block_init(struct resident_block *block, size_t size, struct error *error)
{
    *block = (struct resident_block){device_filled(MAX(size, 1), 0, error)};
    return block->copy != NULL;
}

cudaError_t resident_block_place(struct resident_block *block, struct mapping source,
                                 uint64_t version, struct lane *lane, const uint8_t **address)
{
    *address = version != 0 ? block->copy : source.device;
    if (version == 0 || version == block->version || source.size == 0)
        return cudaSuccess;
    block->version = version;
    lane->known_bytes.read += source.size;
    return cudaMemcpyAsync(block->copy, source.host, source.size, cudaMemcpyHostToDevice,
                           lane->stream);
}

cudaError_t resident_list_place(struct resident_block *block, struct mapping source,
                                uint64_t edition, struct lane *lane, const uint8_t **address)
{
    bool stays = edition != block->last_edition && source.size <= MOST_LIST_BYTES_IN_PLACE;
    block->last_edition = edition;
    lane->known_bytes.read += stays ? source.size : 0;
    return resident_block_place(block, source, stays ? 0 : edition, lane, address);
}

cudaError_t resident_mask_place(struct resident_block *block, const struct job *job,
                                struct lane *lane, const uint8_t **address)
{
    struct mapping mask = {(uint8_t *)job->host_mask.words, (uint8_t *)job->mask,
                           bitmask_bytes(job->host_mask.width, job->host_mask.height)};
    return resident_block_place(block, mask, job->mask_version, lane, address);
}

uint8_t *resident_image(const struct image *image, size_t bytes, struct error *error)
{
    return image->data ? device_copy(image->data, bytes, 0, error) : device_filled(bytes, 0, error);
}
