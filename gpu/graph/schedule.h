/* The order in which one engine runs a graph, and the room that this takes. It holds for any mask,
 * and does not change once made. A segment is one band of rows of one stage. */
#pragma once

#include "gpu/graph/graph.h"

/* What an engine asks for. */
struct tiling {
    int tile_columns;
    size_t scratch_bytes; /* the most for a tile, at CREW_ROWS rows at once */
    size_t fetch_bytes;   /* of a row of a fetch's tile; 0 for `tile_columns` */
    size_t lead_bytes;    /* of the frame, by which a stage runs ahead of its readers */
    bool is_sequential;   /* tasks run one by one, so an image needs only its live rows */
};

/* The segments that must be complete before one may start, for each input. */
struct segment_waits {
    struct {
        uint32_t first, count;
    } input[MAX_STAGE_INPUTS];
};

struct segment {
    int stage;
    struct span rows;
    uint32_t number; /* among all stages' bands, stage by stage */
};

struct stage_tiles {
    int columns;
    int alignment;
    uint32_t first_segment;
};

struct schedule {
    struct stage_tiles tiles[MAX_STAGES];
    uint32_t image_rows[MAX_IMAGES]; /* to allocate; if fewer than it has, a power of two */
    struct segment *order;
    size_t length;
    struct segment_waits *waits; /* by number */
    uint32_t segment_count;
    size_t most_tasks;
    size_t scratch_bytes;
};

struct schedule *schedule_create(const struct graph *graph, const struct tiling *tiling,
                                 struct error *error);
void schedule_destroy(struct schedule *schedule);

/* Fills in each stage, given each image's address. */
void schedule_bind(const struct schedule *schedule, const struct graph *graph,
                   uint8_t *const *addresses, struct bound_stage *stages);
