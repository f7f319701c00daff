/* Medians. Include it with VALUE defined as the samples' type, and KEY as the unsigned type of the
 * same size. */

#define NAMED(name) PASTE(name, VALUE)

PORTABLE void NAMED(order)(VALUE *low, VALUE *high)
{
    VALUE first = *low;
    *low = LOWER(first, *high);
    *high = HIGHER(first, *high);
}

PORTABLE void NAMED(sort3)(VALUE *values)
{
    NAMED(order)(&values[0], &values[1]);
    NAMED(order)(&values[1], &values[2]);
    NAMED(order)(&values[0], &values[1]);
}

PORTABLE void NAMED(sort5)(VALUE *values)
{
    NAMED(order)(&values[0], &values[1]);
    NAMED(order)(&values[3], &values[4]);
    NAMED(order)(&values[2], &values[4]);
    NAMED(order)(&values[2], &values[3]);
    NAMED(order)(&values[0], &values[3]);
    NAMED(order)(&values[0], &values[2]);
    NAMED(order)(&values[1], &values[4]);
    NAMED(order)(&values[1], &values[3]);
    NAMED(order)(&values[1], &values[2]);
}

/* Sorts each column of the window once, for all the windows that share it, into an array a rank. */
PORTABLE void NAMED(sort_columns)(const struct work *work, int y, int side, VALUE **ranks)
{
    const struct halo_line line = halo_line(work, side / 2);
    const VALUE *rows[5];
    WHOLLY for (int rank = 0; rank < side; rank++)
    {
        rows[rank] = (const VALUE *)view_near(&work->stage->in[0], line.x, y + rank - side / 2);
        ranks[rank] = (VALUE *)scratch_array(work, rank);
    }
    EACH (x, line.to_read) {
        VALUE column[5];
        WHOLLY for (int rank = 0; rank < side; rank++) column[rank] = rows[rank][x];
        if (side == 3)
            NAMED(sort3)(column);
        else
            NAMED(sort5)(column);
        WHOLLY for (int rank = 0; rank < side; rank++) ranks[rank][line.begin + x] = column[rank];
    }
    WHOLLY for (int rank = 0; rank < side; rank++) REPEAT_BORDER(ranks[rank], line);
}

/* With a window's columns and then its rows sorted, the median is on the diagonal across it. The
 * compiler drops the comparisons whose results are not used. */
PORTABLE void NAMED(median3)(const struct work *work, int y)
{
    VALUE *ranks[5];
    VALUE *output = (VALUE *)view_at(&work->stage->out[0], work->left, y);
    NAMED(sort_columns)(work, y, 3, ranks);
    EACH (x, work_width(work)) {
        VALUE diagonal[3];
        WHOLLY for (int rank = 0; rank < 3; rank++)
        {
            VALUE row[] = {ranks[rank][x], ranks[rank][x + 1], ranks[rank][x + 2]};
            NAMED(sort3)(row);
            diagonal[rank] = row[2 - rank];
        }
        NAMED(sort3)(diagonal);
        output[x] = diagonal[1];
    }
}

/* At this size it is the middle one of three: the diagonal's own median, the highest on the
 * diagonal before it, and the lowest on the one after. */
PORTABLE void NAMED(median5)(const struct work *work, int y)
{
    VALUE *ranks[5];
    VALUE *output = (VALUE *)view_at(&work->stage->out[0], work->left, y);
    NAMED(sort_columns)(work, y, 5, ranks);
    EACH (x, work_width(work)) {
        VALUE diagonal[5];
        VALUE last[3];
        WHOLLY for (int rank = 0; rank < 5; rank++)
        {
            const VALUE *from = ranks[rank] + x;
            VALUE row[] = {from[0], from[1], from[2], from[3], from[4]};
            NAMED(sort5)(row);
            diagonal[rank] = row[4 - rank];
            if (rank < 4)
                last[0] = rank == 0 ? row[3] : HIGHER(last[0], row[3 - rank]);
            if (rank > 0)
                last[2] = rank == 1 ? row[4] : LOWER(last[2], row[5 - rank]);
        }
        NAMED(sort5)(diagonal);
        last[1] = diagonal[2];
        NAMED(sort3)(last);
        output[x] = last[1];
    }
}

/* Bits that are in the same order as the values; and back. */
PORTABLE KEY NAMED(reorder)(KEY bits, bool is_key)
{
    if (sizeof bits != sizeof(float))
        return bits;
    const KEY sign = (KEY)1 << (8 * sizeof(KEY) - 1);
    return (bits & sign) == (is_key ? 0 : sign) ? (KEY)~bits : bits ^ sign;
}

/* Along one row of each window in a piece. `side` is odd and at least 7, so the first turns need no
 * test. Taking away negated pairs measured quicker on the CPU than adding each comparison. */
PORTABLE void NAMED(count_reaching)(KEY *counts, const KEY *keys, int side, const KEY *guesses)
{
    IN_PIECE (at)
        counts[at] += keys[at] >= guesses[at];
    WHOLLY for (int across = 1; across < 2 * MAX_MEDIAN_RADIUS; across += 2)
    {
        if (across >= 7 && across >= side)
            break;
        IN_PIECE (at)
            counts[at] -= (KEY)(-(keys[at + across] >= guesses[at]) +
                                -(keys[at + across + 1] >= guesses[at]));
    }
}

/* Any radius: finds the median a bit at a time, by counting the samples that reach each guess. It
 * uses an array for each of the window's rows. */
PORTABLE void NAMED(median_wide)(const struct work *work, int y)
{
    const int radius = work->stage->args.window.radius_x;
    const int side = 2 * radius + 1;
    const struct halo_line line = halo_line(work, radius);
    for (int down = 0; down < side; down++) {
        const KEY *row = (const KEY *)view_near(&work->stage->in[0], line.x, y + down - radius);
        KEY *keys = (KEY *)scratch_array(work, down);
        EACH (x, line.to_read)
            keys[line.begin + x] = NAMED(reorder)(row[x], false);
        REPEAT_BORDER(keys, line);
    }
    const KEY half = (KEY)(side * side / 2);
    KEY *output = (KEY *)view_at(&work->stage->out[0], work->left, y);
    EACH_PIECE (x, work_width(work)) {
        KEY guesses[PIECE] = {0};
        for (KEY bit = (KEY)1 << (8 * sizeof(KEY) - 1); bit > 0; bit /= 2) {
            KEY reaching[PIECE] = {0};
            IN_PIECE (at)
                guesses[at] |= bit;
            for (int down = 0; down < side; down++) {
                const KEY *keys = (const KEY *)scratch_array(work, down) + x;
                NAMED(count_reaching)(reaching, keys, side, guesses);
            }
            IN_PIECE (at)
                guesses[at] ^= reaching[at] > half ? 0 : bit;
        }
        IN_PIECE (at)
            output[x + at] = NAMED(reorder)(guesses[at], true);
    }
}

#undef NAMED
#undef VALUE
#undef KEY
