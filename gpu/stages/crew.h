/* How a stage's code is shared between the engines.
 *
 * On the GPU a block works on a tile, a warp on each row, and EACH() deals the columns out to its
 * lanes. On the CPU one thread does it all, and EACH() is a loop that the compiler vectorises.
 * So no turn of an EACH() may depend on another, and row_sync() must separate two of them when the
 * second reads what the first wrote at another index. */
#pragma once

#include "core/sample.h"
#include "gpu/stages/stage.h"

#define CREW_ROWS 8
#define CREW_THREADS (CREW_ROWS * 32)

struct work {
    const struct bound_stage *stage;
    const struct stage_frame *frame;
    int left, right, top, bottom;
    uint8_t *scratch; /* this row's, or the tile's */
};

#ifdef __CUDACC__

#define EACH(index, count) for (int index = threadIdx.x % 32; index < (int)(count); index += 32)
#define EACH_OF_TILE(index, count) \
    for (int index = threadIdx.x; index < (int)(count); index += blockDim.x)

/* For sums that stay in registers: a thread takes PIECE columns at a time, and loops over them
 * with IN_PIECE(). */
#define PIECE 1
#define EACH_PIECE EACH
#define EACH_PIECE_OF_TILE EACH_OF_TILE

/* The same for long walks down the columns, where the CPU must take whole rows in order to keep
 * its cache. No tile is wider, even with its halo. */
#define SWATHE 1
#define EACH_SWATHE EACH
#define EACH_SWATHE_OF_TILE EACH_OF_TILE
#define IN_SWATHE(index, count) IN_PIECE (index)

#define row_sync() __syncwarp()
#define tile_sync() __syncthreads()
#define count_shared(counter, amount) atomicAdd(counter, amount)
#define SEVERAL_AT_ONCE _Pragma("unroll 8")

/* Rows that a thread reads together, so as to wait for memory once. */
#define BATCH 16

/* A branch that all lanes take alike is nearly free, and keeps the kernel small. */
#define WITH_TYPE(name, value, ...)            \
    do {                                       \
        const enum sample_type name = (value); \
        __VA_ARGS__;                           \
    } while (0)

#else

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameter is being declared. */
#define EACH(index, count) \
    INDEPENDENT for (ptrdiff_t index = 0, index##_end = (count); index < index##_end; index++)
#define EACH_OF_TILE EACH

#define PIECE STRETCH
#define EACH_PIECE(index, count) \
    for (ptrdiff_t index = 0, index##_end = (count); index < index##_end; index += PIECE)
#define EACH_PIECE_OF_TILE EACH_PIECE

#define SWATHE (WIDEST_TILE + 2 * MAX_RADIUS + STRETCH)
#define EACH_SWATHE(index, count) for (ptrdiff_t index = 0; index < 1; index++)
#define EACH_SWATHE_OF_TILE EACH_SWATHE
#define IN_SWATHE EACH
/* NOLINTEND(bugprone-macro-parentheses) */

#define row_sync() (void)0
#define tile_sync() (void)0
#define count_shared(counter, amount) (*(counter) += (amount))
#define SEVERAL_AT_ONCE
#define BATCH 1

/* Compiles the statement for each sample type, with `name` as that constant. */
#define WITH_TYPE(name, value, ...)                   \
    do {                                              \
        if ((value) == SAMPLE_U8) {                   \
            const enum sample_type name = SAMPLE_U8;  \
            __VA_ARGS__;                              \
        } else if ((value) == SAMPLE_U16) {           \
            const enum sample_type name = SAMPLE_U16; \
            __VA_ARGS__;                              \
        } else {                                      \
            const enum sample_type name = SAMPLE_F32; \
            __VA_ARGS__;                              \
        }                                             \
    } while (0)

#endif

#ifdef __CUDACC__
#define IN_PIECE(index) UNROLL for (int index = 0; index < PIECE; index++)
#else
/* Left to itself, gcc unrolls such a loop before it tries to vectorise it. */
#define IN_PIECE(index) _Pragma("GCC unroll 4") EACH (index, PIECE)
#endif

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the parameter is being declared. */
#define IN_BATCH(index) UNROLL for (int index = 0; index < BATCH; index++)

#define LOWER(first, second) ((first) < (second) ? (first) : (second))
#define HIGHER(first, second) ((first) > (second) ? (first) : (second))

PORTABLE int work_width(const struct work *work)
{
    return work->right - work->left;
}

PORTABLE void *scratch_array(const struct work *work, int index)
{
    return work->scratch + (size_t)index * work->stage->array_bytes;
}

PORTABLE uint8_t *view_at(const struct view *view, int x, int y)
{
    uint8_t *address =
        view->base + (size_t)(y & view->row_mask) * view->stride + (size_t)x * view->type;
#if defined(__CUDACC__) && !defined(IMAGES_ARE_SHARED)
    __builtin_assume(__isGlobal(address));
#endif
    return address;
}

/* Past the top and the bottom, the border repeats. */
PORTABLE const uint8_t *view_near(const struct view *view, int x, int y)
{
    return view_at(view, x, LOWER(HIGHER(y, 0), view->height - 1));
}

/* Images are aligned, unlike the camera's rows. */
#define GET_AS(Type, row, index, type)                               \
    ((type) == SAMPLE_U8    ? (Type)((const uint8_t *)(row))[index]  \
     : (type) == SAMPLE_U16 ? (Type)((const uint16_t *)(row))[index] \
                            : (Type)((const float *)(row))[index])

PORTABLE float get(const uint8_t *row, ptrdiff_t index, enum sample_type type)
{
    return GET_AS(float, row, index, type);
}

/* Rounds and saturates as sample_quantise() does. */
PORTABLE void put(uint8_t *row, ptrdiff_t index, enum sample_type type, float value,
                  float full_scale)
{
    if (type == SAMPLE_U8)
        row[index] = (uint8_t)sample_round(value, full_scale);
    else if (type == SAMPLE_U16)
        ((uint16_t *)row)[index] = (uint16_t)sample_round(value, full_scale);
    else
        ((float *)row)[index] = value;
}

/* Writes the tile's part of an output row, from an expression in the column's `index`. */
#define PUT_ROW(work, output, y, index, ...)                              \
    do {                                                                  \
        const struct view *view_ = &(work)->stage->out[output];           \
        uint8_t *row_ = view_at(view_, (work)->left, y);                  \
        const float full_scale_ = (work)->stage->full_scale;              \
        WITH_TYPE(type_, view_->type,                                     \
                  EACH (index, work_width(work))                          \
                      put(row_, index, type_, __VA_ARGS__, full_scale_)); \
    } while (0)

/* The same where the output has the type of the first input, which the expression knows as `type`.
 */
#define PUT_ROW_ALIKE(work, y, index, ...)                                \
    do {                                                                  \
        uint8_t *row_ = view_at(&(work)->stage->out[0], (work)->left, y); \
        const float full_scale_ = (work)->stage->full_scale;              \
        WITH_TYPE(type, (work)->stage->in[0].type,                        \
                  EACH (index, work_width(work))                          \
                      put(row_, index, type, __VA_ARGS__, full_scale_));  \
    } while (0)

/* The tile's part of an input row. */
PORTABLE const uint8_t *input_row(const struct work *work, int input, int y)
{
    return view_at(&work->stage->in[input], work->left, y);
}

/* A tile's columns and `radius` more on each side, as indices into a scratch array. Those from
 * `begin` to `end` are in the image. */
struct halo_line {
    int x; /* of `begin` */
    int begin, end, count;
    int to_read; /* from `begin`, in whole stretches */
};

PORTABLE struct halo_line halo_line(const struct work *work, int radius)
{
    struct halo_line line;
    line.x = HIGHER(work->left - radius, 0);
    line.begin = line.x - (work->left - radius);
    line.count = work_width(work) + 2 * radius;
    line.end = LOWER(line.count, work->stage->in[0].width - (work->left - radius));
    line.to_read = (line.end - line.begin + STRETCH - 1) / STRETCH * STRETCH;
    return line;
}

/* Fills in the columns that are off the image, and ends a phase. */
#define REPEAT_BORDER(array, line)                                  \
    do {                                                            \
        row_sync();                                                 \
        EACH (left_, (line).begin)                                  \
            (array)[left_] = (array)[(line).begin];                 \
        EACH (right_, (line).count - (line).end)                    \
            (array)[(line).end + right_] = (array)[(line).end - 1]; \
        row_sync();                                                 \
    } while (0)

PORTABLE const uint32_t *mask_row(const struct work *work, int y)
{
    const struct mask_view *mask = &work->stage->mask;
    const uint8_t *masks = mask->is_output ? work->frame->output_mask : work->frame->earlier_masks;
    return (const uint32_t *)(masks + mask->offset + ((size_t)y << mask->shift_y) * mask->stride);
}

/* A bit for each of the 32 samples from `x`, which is a multiple of 32. */
PORTABLE uint32_t mask_bits(const uint32_t *row, int x, uint32_t shift_x)
{
    if (!shift_x)
        return row[x / 32];
    uint64_t bits = (row[x / 16] | (uint64_t)row[x / 16 + 1] << 32) & 0x5555555555555555;
    bits = (bits | bits >> 1) & 0x3333333333333333;
    bits = (bits | bits >> 2) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits >> 4) & 0x00ff00ff00ff00ff;
    bits = (bits | bits >> 8) & 0x0000ffff0000ffff;
    return (uint32_t)(bits | bits >> 16);
}

/* The same bits, in the form that a loop over samples tests fastest. */
#ifdef __CUDACC__
struct flags {
    uint32_t bits;
};

PORTABLE struct flags flags_of(uint32_t bits)
{
    return flags{bits};
}

#define IS_SET(flags, at) (((flags).bits >> (at)&1) != 0)
#else
struct flags {
    uint8_t bytes[STRETCH];
};

PORTABLE struct flags flags_of(uint32_t bits)
{
    typedef uint64_t words __attribute__((vector_size(STRETCH)));
    const words eighths = ((words){0, 0, 0, 0} + bits) >> (words){0, 8, 16, 24} & 0xff;
    const words spread = eighths * 0x0101010101010101 & 0x8040201008040201;
    struct flags flags;
    memcpy(flags.bytes, &spread, sizeof flags.bytes);
    return flags;
}

#define IS_SET(flags, at) ((flags).bytes[at] != 0)
#endif

#define PASTE_(first, second) first##_##second
#define PASTE(first, second) PASTE_(first, second)

/* Both values are worked out first, which a loop needs in order to vectorise. */
PORTABLE float either(bool condition, float if_true, float if_false)
{
    return condition ? if_true : if_false;
}
