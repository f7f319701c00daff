/* Combines a window by an associative operation. Nothing is ever subtracted, so a float's result
 * depends on its window alone.
 *
 * Include it with INSTANCE defined as: a suffix for the functions' names, the type of the values,
 * the operation, the value that it ignores, and the input's sample type. */

#define NAMED(name) PASTE(name, PICK(FIRST, INSTANCE))
#define VALUE PICK(SECOND, INSTANCE)
#define JOIN NAMED(join)
#define NOTHING PICK(FOURTH, INSTANCE)
#define INPUT_TYPE PICK(FIFTH, INSTANCE)

PORTABLE VALUE JOIN(VALUE first, VALUE second)
{
    return PICK(THIRD, INSTANCE)(first, second);
}

/* Combines the window's rows, and then its columns by doubling: each pass joins two runs and
 * perhaps one more sample, as the binary digits of the window's width say. Uses three arrays. */
PORTABLE const VALUE *NAMED(slide)(const struct work *work, int y)
{
    const struct view *input = &work->stage->in[0];
    const int radius_y = work->stage->args.window.radius_y;
    const int width = 2 * work->stage->args.window.radius_x + 1;
    const struct halo_line line = halo_line(work, width / 2);
    VALUE *single = (VALUE *)scratch_array(work, 0);
    VALUE *inside = single + line.begin;
    const uint8_t *middle = view_at(input, line.x, y);
    if (radius_y == 0)
        WITH_TYPE(type, INPUT_TYPE,
                  EACH (x, line.to_read) inside[x] = GET_AS(VALUE, middle, x, type));
    for (int distance = 1; distance <= radius_y; distance++) {
        const uint8_t *above = view_near(input, line.x, y - distance);
        const uint8_t *below = view_near(input, line.x, y + distance);
        WITH_TYPE(type, INPUT_TYPE, {
            if (distance == 1)
                EACH (x, line.to_read)
                    inside[x] =
                        JOIN(JOIN(GET_AS(VALUE, above, x, type), GET_AS(VALUE, below, x, type)),
                             GET_AS(VALUE, middle, x, type));
            else
                EACH (x, line.to_read)
                    inside[x] =
                        JOIN(JOIN(GET_AS(VALUE, above, x, type), GET_AS(VALUE, below, x, type)),
                             inside[x]);
        });
    }
    REPEAT_BORDER(single, line);

    int digit = 0;
    while (width >> (digit + 1))
        digit++;
    const VALUE *runs = single;
    for (int length = 1; digit-- > 0; length = width >> digit) {
        VALUE *longer = (VALUE *)scratch_array(work, 1 + digit % 2);
        int count = (line.count - (width >> digit) + STRETCH) / STRETCH * STRETCH;
        if (width >> digit & 1)
            EACH (x, count)
                longer[x] = JOIN(JOIN(runs[x], runs[x + length]), single[x + 2 * length]);
        else
            EACH (x, count)
                longer[x] = JOIN(runs[x], runs[x + length]);
        runs = longer;
        row_sync();
    }
    return runs;
}

/* For tall windows, down columns alone, at a cost that does not grow with the radius (van Herk's
 * method). The rows are cut into blocks as tall as the window. Every window of a block has the
 * block's middle row in it, so it is a run that ends there joined to one that starts after it. */
PORTABLE void NAMED(columns)(const struct work *work, enum sample_type type)
{
    const struct view input = work->stage->in[0];
    const struct view output = work->stage->out[0];
    const int radius = work->stage->args.window.radius_y;
    const int width = work_width(work);
    for (int top = work->top; top < work->bottom; top += 2 * radius + 1) {
        const int pivot = top + radius;
        const int bottom = LOWER(pivot + radius + 1, work->bottom);
        EACH_SWATHE_OF_TILE (column, width) {
            const int x = work->left + (int)column;
            VALUE run[SWATHE];
            VALUE samples[BATCH][SWATHE];
            IN_SWATHE (at, width)
                run[at] = NOTHING;
            for (int first = pivot + radius; first >= top; first -= BATCH) {
                IN_BATCH (step) {
                    const uint8_t *row = view_near(&input, x, HIGHER(first - step, top) - radius);
                    IN_SWATHE (at, width)
                        samples[step][at] = GET_AS(VALUE, row, at, type);
                }
                IN_BATCH (step)
                    if (first - step >= top) {
                        VALUE *result =
                            (VALUE *)view_at(&output, x, LOWER(first - step, bottom - 1));
                        IN_SWATHE (at, width)
                            result[at] = run[at] = JOIN(run[at], samples[step][at]);
                    }
            }
            IN_SWATHE (at, width)
                run[at] = NOTHING;
            for (int first = top + 1; first < bottom; first += BATCH) {
                VALUE ended[BATCH][SWATHE];
                IN_BATCH (step) {
                    const int y = LOWER(first + step, bottom - 1);
                    const uint8_t *row = view_near(&input, x, y + radius);
                    const VALUE *result = (const VALUE *)view_at(&output, x, y);
                    IN_SWATHE (at, width)
                        samples[step][at] = GET_AS(VALUE, row, at, type);
                    IN_SWATHE (at, width)
                        ended[step][at] = result[at];
                }
                IN_BATCH (step)
                    if (first + step < bottom) {
                        VALUE *result = (VALUE *)view_at(&output, x, first + step);
                        IN_SWATHE (at, width)
                            run[at] = JOIN(run[at], samples[step][at]);
                        IN_SWATHE (at, width)
                            result[at] = JOIN(ended[step][at], run[at]);
                    }
            }
        }
    }
}

#undef NAMED
#undef VALUE
#undef JOIN
#undef NOTHING
#undef INPUT_TYPE
#undef INSTANCE
