/* The doctor's checks of the host: groups, the GPU's driver, and device nodes. */
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"
#include "ipc/ctl/call.h"
#include "ipc/ctl/doctor.h"

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#define LEAST_DRIVER (CUDART_VERSION >= 13000 ? 580 : 525)
#else
#define LEAST_DRIVER 0
#endif

#define NVIDIA_VENDOR "0x10de"
#define DISPLAY_CLASS "0x03"

struct text {
    char at[PATH_MAX];
};

static struct text rooted(const struct examination *examination, const char *path)
{
    struct text whole;
    snprintf(whole.at, sizeof whole.at, "%s%s", examination->root, path);
    return whole;
}

/* Empty if the file cannot be read. */
static struct text first_line(const char *folder, const char *name)
{
    struct text line;
    snprintf(line.at, sizeof line.at, "%s/%s", folder, name);
    FILE *file = fopen(line.at, "re");
    if (!file || !fgets(line.at, sizeof line.at, file))
        line.at[0] = '\0';
    if (file)
        fclose(file);
    line.at[strcspn(line.at, "\n")] = '\0';
    return line;
}

const char *doctor_group_name(gid_t group)
{
    static char digits[16];
    const struct group *entry = getgrgid(group);
    snprintf(digits, sizeof digits, "%u", group);
    return entry ? entry->gr_name : digits;
}

bool doctor_is_member(uid_t user, gid_t group)
{
    gid_t groups[1024];
    int count = COUNT_OF(groups);
    const struct passwd *entry = getpwuid(user);
    if (!entry || getgrouplist(entry->pw_name, entry->pw_gid, groups, &count) < 0)
        return false;
    /* The unit adds this one. */
    if (strcmp(entry->pw_name, SERVICE_USER) == 0 && strcmp(doctor_group_name(group), "video") == 0)
        return true;
    for (int index = 0; index < count; index++)
        if (groups[index] == group)
            return true;
    return false;
}

bool doctor_daemon_may(const struct examination *examination, const char *path, int wanted)
{
    uid_t user = examination->daemon_user;
    struct stat status;
    if (user == getuid() || stat(path, &status) < 0)
        return access(path, wanted) == 0;
    int shift = status.st_uid == user ? 6 : doctor_is_member(user, status.st_gid) ? 3 : 0;
    return user == 0 || (int)(status.st_mode >> shift & wanted) == wanted;
}

void doctor_check_groups(struct examination *examination)
{
    if (!examination->status && !examination->socket && !getpwnam(SERVICE_USER))
        doctor_report(examination, "groups", "sudo make install, and sudo systemd-sysusers",
                      "the service's user, " SERVICE_USER ", does not exist");
    const cJSON *socket = NULL;
    cJSON_ArrayForEach (socket, json_get(examination->document, "sockets")) {
        const char *name = cJSON_GetStringValue(json_get(socket, "group"));
        if (!name || !socket->string || text_is_digits(name))
            continue;
        char cure[128];
        snprintf(cure, sizeof cure, "sudo groupadd %s", name);
        bool exists = getgrnam(name) != NULL;
        doctor_report(examination, "groups", exists ? NULL : cure, "socket %s: the group %s %s",
                      socket->string, name, exists ? "exists" : "does not exist");
    }
}

static bool has_nvidia_gpu(const struct examination *examination)
{
    glob_t devices = {0};
    glob(rooted(examination, "/sys/bus/pci/devices/*").at, 0, NULL, &devices);
    bool found = false;
    for (size_t index = 0; index < devices.gl_pathc; index++) {
        struct text vendor = first_line(devices.gl_pathv[index], "vendor");
        struct text class = first_line(devices.gl_pathv[index], "class");
        found |= strcmp(vendor.at, NVIDIA_VENDOR) == 0 &&
                 strncmp(class.at, DISPLAY_CLASS, strlen(DISPLAY_CLASS)) == 0;
    }
    globfree(&devices);
    return found;
}

static void check_node(struct examination *examination, const char *subject, const char *path,
                       const char *if_absent)
{
    struct stat status;
    if (stat(path, &status) < 0) {
        doctor_report(examination, subject, if_absent, "%s: %s", path, strerror(errno));
        return;
    }
    bool may_open = doctor_daemon_may(examination, path, R_OK | W_OK);
    const struct passwd *user = getpwuid(examination->daemon_user);
    char cure[PATH_MAX];
    if (status.st_gid != 0 && (status.st_mode & 060) == 060)
        snprintf(cure, sizeof cure, "sudo usermod -aG %s %s, and restart the daemon",
                 doctor_group_name(status.st_gid), user ? user->pw_name : "USER");
    else
        snprintf(cure, sizeof cure,
                 "give it the group video and the mode 0660, by a udev rule so that it lasts");
    doctor_report(examination, subject, may_open ? NULL : cure, "the daemon's user %s open %s",
                  may_open ? "can" : "cannot", path);
}

/* The first word that is like 580.65.06. */
static long major_version(const char *line)
{
    for (const char *word = line; word; word = strchr(word + 1, ' ')) {
        char *end = NULL;
        long major = strtol(word, &end, 10);
        if (major > 0 && *end == '.')
            return major;
    }
    return 0;
}

static void check_driver(struct examination *examination, long version)
{
    char cure[64];
    snprintf(cure, sizeof cure, "install NVIDIA's driver %d or later, and reboot", LEAST_DRIVER);
    if (version == 0) {
        doctor_report(examination, "gpu", cure, "there is an NVIDIA GPU, and no driver is loaded");
        return;
    }
    doctor_report(examination, "gpu", version < LEAST_DRIVER ? cure : NULL,
                  "NVIDIA's driver is version %ld", version);
    static const char *const nodes[] = {"/dev/nvidiactl", "/dev/nvidia-uvm"};
    for (size_t index = 0; index < COUNT_OF(nodes); index++)
        check_node(examination, "gpu", rooted(examination, nodes[index]).at,
                   "install nvidia-modprobe, which the service runs, and restart the service");
}

void doctor_check_gpu(struct examination *examination)
{
    struct text line = first_line(rooted(examination, "/proc/driver/nvidia").at, "version");
    long version = major_version(line.at);
    bool has_gpu = version > 0 || has_nvidia_gpu(examination);
    if (!has_gpu)
        doctor_report(examination, "gpu", NULL, "no NVIDIA GPU was found");
    else if (LEAST_DRIVER == 0)
        doctor_report(examination, "gpu", "install the CUDA toolkit, and build Frisket again",
                      "there is an NVIDIA GPU, and this build has no CUDA");
    else
        check_driver(examination, version);
    if (!examination->status)
        return;
    const char *engine = text_at(examination->status, "engine");
    const char *reason = text_at(examination->status, "engine_reason");
    bool falls_back = has_gpu && strcmp(engine, "cpu") == 0 && !strstr(reason, "asked for");
    doctor_report(examination, "engine",
                  falls_back ? "once the GPU is in order, sudo systemctl restart frisket" : NULL,
                  "%s: %s", engine, reason);
}

void doctor_check_nodes(struct examination *examination)
{
    const cJSON *camera = NULL;
    cJSON_ArrayForEach (camera, json_get(examination->document, "cameras")) {
        const char *path = cJSON_GetStringValue(json_get(camera, "device"));
        if (path && path[0] == '/')
            check_node(examination, "device", rooted(examination, path).at,
                       "plug the camera in, or take its name from frisketctl cameras");
    }
}
