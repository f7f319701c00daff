/* The ring's writer against the library's reader, racing on real threads. */
#include "tests/unit/unit.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "ipc/client/ring_view.h"
#include "ipc/ring.h"
#include "tests/support.h"

enum {
    SIDE = 64,
    FRAMES = 60000,
    MOST_HOLDS = 8
};

struct racer {
    pthread_t thread;
    struct ring_view view;
    enum frisket_mode mode;
    unsigned holds;
    uint64_t good;
    uint64_t broken;
    uint64_t torn_but_good;
    uint64_t accounted; /* frames taken or reported as missed */
};

static _Atomic bool writer_is_done;

static bool is_whole(const struct frisket_frame *frame)
{
    const volatile uint8_t *pixels = frame->picture.plane[0].data;
    bool whole = true;
    for (size_t at = 0; at < SIDE * SIDE; at += 61)
        whole &= pixels[at] == (uint8_t)frame->sequence;
    return whole;
}

static void finish_frame(struct racer *racer, struct frisket_frame *frame)
{
    if (!frame->hold.ring)
        return;
    bool whole = is_whole(frame);
    bool good = frisket_reader_release(frame) == FRISKET_OK;
    racer->good += good;
    racer->broken += !good;
    racer->torn_but_good += good && !whole;
}

static void *read_frames(void *own)
{
    struct racer *racer = own;
    struct frisket_frame frames[MOST_HOLDS] = {0};
    for (unsigned turn = 0;;) {
        bool was_done = writer_is_done;
        struct frisket_frame *frame = &frames[turn % racer->holds];
        finish_frame(racer, frame);
        if (ring_view_take(&racer->view, racer->mode, frame)) {
            racer->accounted += 1 + frame->missed;
            turn++;
        } else if (was_done) {
            break;
        } else {
            sched_yield();
        }
    }
    for (unsigned index = 0; index < racer->holds; index++)
        finish_frame(racer, &frames[index]);
    return NULL;
}

static void start_racer(struct ring *ring, struct racer *racer)
{
    struct reader_grant grant;
    struct error error;
    assert_true(ring_add_reader(ring, 1, 1, &grant, &error));
    assert_int_equal(ring_view_init(&racer->view, grant.fds[0], grant.fds[1]), FRISKET_OK);
    for (size_t index = 0; index < COUNT_OF(grant.fds); index++)
        close_fd(&grant.fds[index]);
    assert_int_equal(pthread_create(&racer->thread, NULL, read_frames, racer), 0);
}

static void race(uint32_t slots, struct racer *racers, size_t count)
{
    struct image_layout layout =
        image_layout_aligned((struct image_shape){format_find("gray8"), SIDE, SIDE});
    struct error error;
    struct ring *ring =
        ring_create(&(struct ring_shape){layout, slots, 16}, &host_allocator, &error);
    assert_non_null(ring);
    writer_is_done = false;
    for (size_t index = 0; index < count; index++)
        start_racer(ring, &racers[index]);

    uint64_t random = slots;
    for (uint64_t sequence = 0; sequence < FRAMES; sequence++) {
        struct slot_view slot;
        assert_true(ring_claim(ring, true, &slot));
        slot.header->sequence = sequence;
        memset(slot.pixels, (uint8_t)sequence, layout.size / 2);
        if (random_between(&random, 0, 7) == 0)
            sched_yield();
        memset(slot.pixels + layout.size / 2, (uint8_t)sequence, layout.size / 2);
        ring_publish(ring, &slot, &layout.shape, false);
    }
    writer_is_done = true;
    for (struct racer *racer = racers; racer < racers + count; racer++) {
        pthread_join(racer->thread, NULL);
        ring_view_finish(&racer->view);
        assert_int_equal(racer->torn_but_good, 0);
        assert_int_equal(racer->accounted, FRAMES);
        assert_true(racer->good > 0);
    }
    ring_destroy(ring);
}

TEST(holds_are_kept_while_slots_last)
{
    struct racer racers[] = {{.mode = FRISKET_LATEST, .holds = 1},
                             {.mode = FRISKET_NEXT, .holds = 2}};
    race(6, racers, COUNT_OF(racers));
    assert_int_equal(racers[0].broken + racers[1].broken, 0);
}

TEST(a_torn_frame_is_never_good_when_holds_break)
{
    struct racer racers[] = {{.mode = FRISKET_NEXT, .holds = MOST_HOLDS},
                             {.mode = FRISKET_LATEST, .holds = 1},
                             {.mode = FRISKET_NEXT, .holds = 1}};
    race(2, racers, COUNT_OF(racers));
    assert_true(racers[0].broken > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_are_kept_while_slots_last),
        cmocka_unit_test(a_torn_frame_is_never_good_when_holds_break),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
