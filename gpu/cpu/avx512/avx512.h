/* Faster twins of the busiest stages, for processors with AVX-512 VBMI. gpu/stages/ defines what
 * each does, and these give the same bytes. Thread-safe. */
#pragma once

#include "gpu/cpu/stages.h"

/* How a plane's packed bytes and its views' are dealt to each other, 64 bytes at a time. A group
 * has as many such lines as a unit has samples. */
struct shuffle {
    _Alignas(64) uint8_t sources[MAX_CHANNELS][64]; /* for each byte of a line that is made */
    uint64_t takes[MAX_CHANNELS][MAX_CHANNELS];     /* which of those are from each line */
    uint8_t view[MAX_CHANNELS];                     /* of each of the views' lines */
    uint8_t is_second[MAX_CHANNELS];                /* of a view that has two */
};

/* One strip of a point pass over bytes. A word of the mask covers at most four lines. */
struct byte_tables {
    _Alignas(64) uint8_t entries[MAX_CHANNELS][256];
    uint8_t pixel_of[MAX_CHANNELS * 64];          /* for each of a word's bytes */
    uint64_t applies[MAX_CHANNELS][MAX_CHANNELS]; /* by table: which bytes of each line */
    int count;
    int word_bytes;
};

/* A row for those. */
struct byte_row {
    const uint64_t *mask;
    const uint8_t *input;   /* NULL if the pass does not read it */
    const uint8_t *outside; /* what shows outside the mask */
    uint8_t *output;
    size_t bytes;
};

struct avx512_functions {
    /* NULL if that stage has no twin. */
    stage_function *(*stage_function_for)(const struct bound_stage *stage);

    void (*shuffle_init)(struct shuffle *shuffle, const struct bound_stage *stage);
    void (*unpack)(const struct work *work, const struct shuffle *shuffle, int y,
                   const uint8_t *packed);
    void (*store)(const struct work *work, const struct shuffle *shuffle);

    /* Writes what these words of the mask cover. */
    void (*look_up)(const struct byte_tables *tables, const struct byte_row *row, uint32_t first,
                    uint32_t end);
};

#ifdef __x86_64__
/* NULL if this processor cannot run them. */
const struct avx512_functions *avx512_functions(void);
#else
#define avx512_functions() NULL
#endif
