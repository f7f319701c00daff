/* The server's listening socket. */
#pragma once

#include "ipc/ctl/bridge.h"

struct port {
    int fd;
    struct address address; /* as bound: in numbers, and with the port that 0 stood for */
    bool is_loopback;
    bool is_everywhere;
};

/* The caller closes port->fd. */
bool port_open(struct port *port, const struct address *address, struct error *error);

/* A socket's own end, in numbers. Thread-safe. */
bool local_address(int fd, struct address *address);
