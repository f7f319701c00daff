/* Preloaded, this stands in for the unit's sandbox on a host with no systemd. It gives up root,
 * allows only the system calls that $SANDBOX_CALLS lists, and tells on standard error of each call
 * that it refuses, each file that is opened, and each family of socket. */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "core/base.h"

#define EXPORTED __attribute__((visibility("default")))
#define NOBODY 65534
#define MOST_CALLS 1000

static void on_refusal(UNUSED int number, siginfo_t *details, void *context)
{
    dprintf(STDERR_FILENO, "sandbox: refused %d\n", details->si_syscall);
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    machine->gregs[REG_RAX] = -EPERM;
#else
    machine->regs[0] = -EPERM;
#endif
}

__attribute__((constructor)) static void enter(void)
{
    static struct sock_filter rules[2 * MOST_CALLS + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    struct sock_fprog filter = {1, rules};
    const char *path = getenv("SANDBOX_CALLS");
    FILE *list = path ? fopen(path, "re") : NULL;
    if (!list)
        abort();
    for (unsigned call; filter.len < 2 * MOST_CALLS && fscanf(list, "%u %*s", &call) == 1;) {
        rules[filter.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
        rules[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    rules[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP);
    fclose(list);
    sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = on_refusal, .sa_flags = SA_SIGINFO},
              NULL);
    if ((getuid() == 0 && (setgid(NOBODY) < 0 || setuid(NOBODY) < 0)) ||
        prctl(PR_SET_DUMPABLE, 1) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0) {
        perror("cannot enter the sandbox");
        abort();
    }
}

static void tell_of_file(const char *path, bool writes)
{
    int code = errno;
    dprintf(STDERR_FILENO, "sandbox: %s %s\n", writes ? "writes" : "reads", path);
    errno = code;
}

static int open_and_tell(const char *path, int flags, va_list rest)
{
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    if (fd >= 0)
        tell_of_file(path, (flags & O_ACCMODE) != O_RDONLY);
    return fd;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
EXPORTED int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_and_tell(path, flags, rest);
    va_end(rest);
    return fd;
}

EXPORTED FILE *fopen(const char *path, const char *mode)
{
    FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    FILE *file = real(path, mode);
    if (file)
        tell_of_file(path, strpbrk(mode, "wa+") != NULL);
    return file;
}

EXPORTED int open64(const char *path, int flags, ...) __attribute__((alias("open")));
EXPORTED FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));

EXPORTED int socket(int family, int type, int protocol)
{
    dprintf(STDERR_FILENO, "sandbox: socket %d\n", family);
    if (family == AF_UNIX)
        return (int)syscall(SYS_socket, family, type, protocol);
    errno = EAFNOSUPPORT;
    return -1;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
