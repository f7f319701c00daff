#include "ipc/ctl/table.h"

#include "ipc/protocol.h"

#define FIELD(name) offsetof(struct invocation, name)

/* clang-format off */
#define JSON(help) {"json", help, OPTION_FLAG, FIELD(json)}
#define RAW {"raw", "Packed frames with no header, in place of Y4M", OPTION_FLAG, FIELD(raw)}
#define FRAMES {"frames", "Stop after this many frames", OPTION_COUNT, FIELD(frames), "N", 1e15}
#define FPS(help) {"fps", help, OPTION_NUMBER, FIELD(fps), "F", 1e6}
#define TIMEOUT(help) {"timeout", help, OPTION_NUMBER, FIELD(timeout_s), "SECONDS", 1e6}
#define CHANGE_OPTIONS \
    {{"temporary", "Do not save the change for the next start", OPTION_FLAG, FIELD(is_temporary)}, \
     {"generation", "Refuse unless the config is still at this generation", OPTION_COUNT, \
      FIELD(generation), "N", 1e15}, \
     JSON("Print the new generation as JSON")}

const struct command commands[] = {
    {"status", "", 0, 0, run_status, "Show the cameras and pipelines", "--json",
     {JSON("Print every detail, as JSON")}},
    {"cameras", "", 0, 0, run_cameras, "List the V4L2 cameras, with a config to paste", "--json",
     {JSON("Print every detail, as JSON")}},
    {"config", "", 0, 0, run_config,
     "Print the config that is in force, or how it differs from the file", "--diff",
     {{"diff", "Print only what was changed over the socket", OPTION_FLAG, FIELD(diff)},
      JSON("Print JSON, with --diff too")}},
    {"set", "PATH VALUE", 2, 2, run_set, "Set one value: JSON, or a bare word",
     "/pipelines/visitors/outside keep", CHANGE_OPTIONS},
    {"remove", "PATH", 1, 1, run_remove, "Remove one value",
     "/pipelines/visitors/ops/0", CHANGE_OPTIONS},
    {"patch", "[JSON | FILE]", 0, 1, run_patch, "Apply a merge patch, by default from standard input",
     "'{\"cameras\": {\"door\": {\"fps\": 15}}}'", CHANGE_OPTIONS},
    {"reload", "", 0, 0, run_reload, "Read the config file again", "--json",
     {JSON("Print the new generation as JSON")}},
    {"reset", "", 0, 0, run_reset, "Drop every change made over the socket, privacy shapes too",
     "--json", {JSON("Print the new generation as JSON")}},
    {"call", "METHOD [PARAMS]", 1, 2, run_call, "Call any method and print its result",
     "camera.restart '{\"camera\": \"door\"}'",
     {JSON("Print JSON, as it does anyway")}},
    {"watch", "[EVENT...]", 0, 4, run_watch,
     "Print events, a line each: frame, camera, pipeline, config", "camera pipeline",
     {FRAMES,
      JSON("Print JSON on a terminal too")}},
    {"cat", "PIPELINE", 1, 1, run_cat, "Write frames to standard output",
     "visitors --fps 30 | ffplay -",
     {FRAMES,
      FPS("Repeat or skip frames to keep this rate, such as 25 or 30000/1001"),
      RAW,
      TIMEOUT("Give up after this long with no new frame")}},
    {"snapshot", "PIPELINE FILE", 2, 2, run_snapshot,
     "Save the newest frame as a PNG or a JPEG; a FILE of - is standard output",
     "visitors now.jpg --mask",
     {{"mask", "Draw the mask on the picture", OPTION_FLAG, FIELD(is_mask)},
      {"format", "png or jpg; by default as the file's name ends", OPTION_TEXT, FIELD(format), "TYPE"},
      {"quality", "Of a JPEG, from 1 to 100; by default 90", OPTION_COUNT, FIELD(quality), "N", 100},
      TIMEOUT("How long to wait for a frame; by default 5"),
      JSON("Print the frame's details and results")}},
    {"feed", "CAMERA", 1, 1, run_feed, "Read a push camera's frames from standard input",
     "bench --fps 30 < clip.y4m",
     {FRAMES,
      FPS("Feed at this rate, and not as fast as they are taken"),
      RAW,
      {"mask", "Read gray8 masks for the client steps of that name, from sequence 0", OPTION_MASK,
       FIELD(is_mask), "NAME"},
      JSON("At the end, print how many were fed and dropped")}},
    {"doctor", .help = "Check this host's set-up, and name the cure for each fault",
     .own_main = doctor_main},
    {"web", .help = "Serve a live page and Prometheus metrics", .own_main = web_main},
    {"mqtt", .help = "Send camera states and results to an MQTT broker", .own_main = mqtt_main},
    {NULL},
};
/* clang-format on */

static const char general_help[] =
    "\nOptions:\n"
    "  --socket PATH  The daemon's; by default $FRISKET_SOCKET, or else\n"
    "                 " DEFAULT_RUNTIME_DIR "/" CONTROL_SOCKET_NAME "\n"
    "  --help         This list; or after a command, its options and an example\n"
    "  --version      Print the version\n"
    "\nExit status:\n"
    "  0  Done\n"
    "  1  Refused, or failed\n"
    "  2  Wrong usage\n"
    "  3  No daemon, or no permission to use it\n"
    "  4  No such pipeline, camera or step\n"
    "  5  No frame came in time\n";

void print_usage(FILE *output, const struct command *command)
{
    fputs("usage: frisketctl [--socket PATH] ", output);
    if (command)
        fprintf(output, "%s%s%s [OPTION...]\n", command->name, command->arguments[0] ? " " : "",
                command->arguments);
    else
        fputs("COMMAND\n", output);
}

static void print_option(FILE *output, const struct command_option *option)
{
    char form[64];
    if (option->type == OPTION_MASK)
        snprintf(form, sizeof form, "%s[=%s]", option->name, option->value);
    else
        snprintf(form, sizeof form, "%s %s", option->name, option->value ? option->value : "");
    fprintf(output, "  --%-15s  %s\n", form, option->help);
}

void print_help(FILE *output, const struct command *command)
{
    print_usage(output, command);
    if (!command) {
        fputs("\nCommands:\n", output);
        for (command = commands; command->name; command++)
            fprintf(output, "  %-8s  %s\n", command->name, command->help);
        fputs(general_help, output);
        return;
    }
    fprintf(output, "\n%s.\n\nOptions:\n", command->help);
    for (const struct command_option *option = command->options; option->name; option++)
        print_option(output, option);
    fprintf(output, "\nExample:\n  frisketctl %s %s\n", command->name, command->example);
}
