#include "ipc/ctl/commands.h"

int mqtt_main(const char *socket, int count, char **words)
{
    (void)socket;
    (void)count;
    return complain(EXIT_USAGE, "%s is not built yet", words[0]);
}
