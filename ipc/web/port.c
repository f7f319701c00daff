#include "ipc/web/port.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/text.h"

/* How an IPv6 socket shows an IPv4 address. */
#define MAPPED_PREFIX "::ffff:"

bool local_address(int fd, struct address *address)
{
    struct sockaddr_storage own;
    socklen_t size = sizeof own;
    char host[NI_MAXHOST];
    char service[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&own, &size) != 0 ||
        getnameinfo((struct sockaddr *)&own, size, host, sizeof host, service, sizeof service,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    bool is_mapped = strncmp(host, MAPPED_PREFIX, strlen(MAPPED_PREFIX)) == 0;
    text_copy(address->host, sizeof address->host, host + (is_mapped ? strlen(MAPPED_PREFIX) : 0));
    address->port = (int)strtol(service, NULL, 10);
    return true;
}

bool port_open(struct port *port, const struct address *address, struct error *error)
{
    char service[NI_MAXSERV];
    snprintf(service, sizeof service, "%d", address->port);
    struct addrinfo *found = NULL;
    int fault =
        getaddrinfo(address->host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (fault != 0)
        return fail(error, EINVAL, "cannot listen on %s: %s", address->host, gai_strerror(fault));
    port->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool is_open = port->fd >= 0 &&
                   setsockopt(port->fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(port->fd, found->ai_addr, found->ai_addrlen) == 0 &&
                   listen(port->fd, SOMAXCONN) == 0 && local_address(port->fd, &port->address);
    if (is_open) {
        const char *host = port->address.host;
        port->is_loopback = strncmp(host, "127.", 4) == 0 || strcmp(host, "::1") == 0;
        port->is_everywhere = strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;
    } else {
        error_set_errno(error, "cannot listen on %s, port %s", address->host, service);
        error_append(error, "; choose another with --listen");
        close_fd(&port->fd);
    }
    freeaddrinfo(found);
    return is_open;
}
