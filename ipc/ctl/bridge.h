/* What `web` and `mqtt` share: the commands that carry the daemon's news to a network.
 * Thread-safe. */
#pragma once

#include <netdb.h>

#include "ipc/ctl/call.h"

/* A pipeline that lasts only while the live page shows a whole picture is named by this and so
 * many hexadecimal digits. */
#define PAGE_PIPELINE_PREFIX "live-page-"
#define PAGE_PIPELINE_DIGITS 16

bool is_page_pipeline(const char *name);

struct address {
    char host[NI_MAXHOST];
    int port;
};

/* Reads HOST, HOST:PORT, [IPV6] or [IPV6]:PORT. Without a port, address->port is left alone. */
bool address_parse(const char *text, struct address *address);

/* A file's contents, without a byte-order mark or a last line end. The caller frees it. */
char *secret_read(const char *path, struct error *error);
