#include "core/errand.h"

#include <pthread.h>
#include <stdlib.h>

struct errand {
    void (*run)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t requested;
    uint64_t served;
    bool must_stop;
};

static void *serve(void *own)
{
    struct errand *errand = own;
    pthread_mutex_lock(&errand->lock);
    while (errand->served != errand->requested || !errand->must_stop) {
        uint64_t requested = errand->requested;
        if (errand->served == requested) {
            pthread_cond_wait(&errand->changed, &errand->lock);
            continue;
        }
        pthread_mutex_unlock(&errand->lock);
        errand->run(errand->context);
        pthread_mutex_lock(&errand->lock);
        errand->served = requested;
        pthread_cond_broadcast(&errand->changed);
    }
    pthread_mutex_unlock(&errand->lock);
    return NULL;
}

struct errand *errand_create(const char *title, void (*run)(void *context), void *context,
                             struct error *error)
{
    struct errand *errand = allocate(1, sizeof *errand, error);
    if (!errand)
        return NULL;
    *errand = (struct errand){run, context, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    errno = pthread_create(&errand->thread, NULL, serve, errand);
    if (errno != 0) {
        error_set_errno(error, "cannot start a thread");
        free(errand);
        return NULL;
    }
    pthread_setname_np(errand->thread, title);
    return errand;
}

void errand_destroy(struct errand *errand)
{
    if (!errand)
        return;
    pthread_mutex_lock(&errand->lock);
    errand->must_stop = true;
    pthread_cond_broadcast(&errand->changed);
    pthread_mutex_unlock(&errand->lock);
    pthread_join(errand->thread, NULL);
    free(errand);
}

void errand_request(struct errand *errand)
{
    pthread_mutex_lock(&errand->lock);
    errand->requested++;
    pthread_mutex_unlock(&errand->lock);
    pthread_cond_broadcast(&errand->changed);
}

void errand_wait(struct errand *errand)
{
    pthread_mutex_lock(&errand->lock);
    while (errand->served != errand->requested)
        pthread_cond_wait(&errand->changed, &errand->lock);
    pthread_mutex_unlock(&errand->lock);
}
