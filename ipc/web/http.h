/* The HTTP server: a thread for each connection, and no work while there is none. */
#pragma once

#include "ipc/web/reply.h"
#include "ipc/web/site.h"

/* The text of two PEM files; both NULL for plain HTTP. */
struct identity {
    char *certificate;
    char *key;
};

/* Takes `listening_fd`. The site and the identity must last until MHD_stop_daemon(). */
struct MHD_Daemon *http_start(const struct site *site, int listening_fd,
                              const struct identity *identity, struct error *error);
