#include "core/folders.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"

struct bounds {
    size_t folder_count;
    size_t count;
    char *paths[]; /* the folders, resolved; and then the trusted paths, sorted */
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct bounds *bounds;

/* realpath(), where the end of the path may be missing. That end must be plain names. */
static bool resolve(const char *path, char resolved[PATH_MAX])
{
    char head[PATH_MAX];
    text_copy(head, sizeof head, path);
    while (!realpath(head[0] ? head : "/", resolved)) {
        char *slash = strrchr(head, '/');
        bool dangles = lstat(head, &(struct stat){0}) == 0;
        if (!slash || dangles || strcmp(slash, "/..") == 0)
            return false;
        *slash = '\0';
    }
    size_t used = strcmp(resolved, "/") == 0 ? 0 : strlen(resolved);
    const char *missing = path + strlen(head);
    if (missing[0])
        text_copy(resolved + used, PATH_MAX - used, missing);
    return true;
}

static void destroy_bounds(struct bounds *old)
{
    for (size_t index = 0; old && index < old->count; index++)
        free(old->paths[index]);
    free(old);
}

bool folders_confine(struct texts folders, struct texts trusted, struct error *error)
{
    size_t count = folders.count + trusted.count;
    struct bounds *made = allocate(1, sizeof *made + count * sizeof(char *), error);
    if (!made)
        return false;
    for (made->folder_count = folders.count; made->count < count; made->count++) {
        char resolved[PATH_MAX];
        bool is_folder = made->count < folders.count;
        const char *path =
            is_folder ? folders.at[made->count] : trusted.at[made->count - folders.count];
        made->paths[made->count] = strdup(is_folder && resolve(path, resolved) ? resolved : path);
        if (!made->paths[made->count]) {
            destroy_bounds(made);
            return fail(error, ENOMEM, "out of memory");
        }
    }
    qsort(made->paths + folders.count, trusted.count, sizeof(char *), text_compare_pointed);
    pthread_rwlock_wrlock(&lock);
    struct bounds *old = bounds;
    bounds = made;
    pthread_rwlock_unlock(&lock);
    destroy_bounds(old);
    return true;
}

static bool lies_in(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || folder[length - 1] == '/');
}

static bool is_trusted(const char *path)
{
    pthread_rwlock_rdlock(&lock);
    bool trusted = !bounds || bsearch(&path, bounds->paths + bounds->folder_count,
                                      bounds->count - bounds->folder_count, sizeof(char *),
                                      text_compare_pointed);
    pthread_rwlock_unlock(&lock);
    return trusted;
}

/* `resolved` is where the path leads, or empty if that cannot be told. */
static bool check_place(const char *path, const char *resolved, struct error *error)
{
    bool is_inside = false;
    pthread_rwlock_rdlock(&lock);
    for (size_t index = 0; index < bounds->folder_count; index++)
        is_inside |= lies_in(resolved, bounds->paths[index]);
    if (!is_inside) {
        error_set(error, EINVAL,
                  "%.200s leads outside the \"folders\" that a path sent over a socket may point "
                  "into (%s",
                  path, bounds->folder_count > 0 ? "" : "there are none");
        for (size_t index = 0; index < bounds->folder_count; index++)
            error_append(error, "%s%s", index > 0 ? ", " : "", bounds->paths[index]);
        error_append(error, "); move the file, or set \"folders\" in the config file");
    }
    pthread_rwlock_unlock(&lock);
    return is_inside;
}

bool folders_allow(const char *path, bool is_device, struct error *error)
{
    if (is_trusted(path))
        return true;
    char resolved[PATH_MAX];
    if (!resolve(path, resolved))
        resolved[0] = '\0';
    return (is_device && lies_in(resolved, "/dev")) || check_place(path, resolved, error);
}

static FILE *open_regular_file(const char *path, size_t *size, struct error *error)
{
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    FILE *file = fd >= 0 && fstat(fd, &status) == 0 ? fdopen(fd, "r") : NULL;
    if (!file) {
        error_set_errno(error, "cannot open %s", path);
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        error_set(error, EINVAL, "%s is not a regular file", path);
        fclose(file);
        return NULL;
    }
    if (size)
        *size = (size_t)status.st_size;
    return file;
}

FILE *folders_open(const char *path, size_t *size, struct error *error)
{
    if (!folders_allow(path, false, error)) {
        error->code = EACCES;
        return NULL;
    }
    FILE *file = open_regular_file(path, size, error);
    if (!file || is_trusted(path))
        return file;
    char link[32];
    char opened[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(file));
    bool is_known = readlink(link, opened, sizeof opened - 1) > 0;
    if (check_place(path, is_known ? opened : "", error))
        return file;
    error->code = EACCES;
    fclose(file);
    return NULL;
}
