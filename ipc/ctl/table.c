#include "ipc/ctl/table.h"

#include <math.h>
#include <string.h>

#include "config/state.h"
#include "ipc/protocol.h"

#define FIELD(name) offsetof(struct invocation, name)

/* clang-format off */
#define JSON(help) {"json", help, OPTION_FLAG, FIELD(json)}
#define RAW {"raw", "Packed frames with no header, in place of Y4M", OPTION_FLAG, FIELD(raw)}
#define FRAMES {"frames", "Stop after this many frames", OPTION_COUNT, FIELD(frames), "N", 1, 1e15}
#define FPS(help) {"fps", help, OPTION_NUMBER, FIELD(fps), "F", 0.001, 1e6}
#define TIMEOUT(help) {"timeout", help, OPTION_NUMBER, FIELD(timeout_s), "SECONDS", 0.001, 1e6}
#define TEXT(name, value, field, help) {name, help, OPTION_TEXT, FIELD(field), value}
#define CHANGE_OPTIONS \
    {{"temporary", "Do not save the change for the next start", OPTION_FLAG, FIELD(is_temporary)}, \
     {"generation", "Refuse unless the config is still at this generation", OPTION_COUNT, \
      FIELD(generation), "N", 1, 1e15}, \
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
      {"quality", "Of a JPEG, from 1 to 100; by default 90", OPTION_COUNT, FIELD(quality), "N",
       1, 100},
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
    {"doctor", "", 0, 0, run_doctor, "Check this host's set-up, and name the cure for each fault",
     "--config site.json",
     {TEXT("config", "FILE", doctor.config, "By default the running daemon's, or else " DEFAULT_CONFIG),
      TEXT("state-dir", "DIR", doctor.state_folder,
           "Without --config, the running daemon's, or else " SERVICE_STATE_DIR),
      TEXT("root", "DIR", doctor.root, "Look for /dev, /proc and /sys under this folder"),
      JSON("Print the findings as JSON")},
     "It looks at the socket, the config, groups, the GPU's driver and device nodes.\n"
     "It changes nothing, and exits with 1 if it finds a fault.",
     .connects_itself = true},
    {"web", "", 0, 0, run_web, "Serve a live page and Prometheus metrics", "--listen 8080 --read-only",
     {TEXT("listen", "ADDRESS", web.listen, "HOST, PORT or HOST:PORT; by default 127.0.0.1:8470"),
      {"host", "Answer to this name too; it may be repeated", OPTION_TEXTS, FIELD(web.hosts), "NAME"},
      TEXT("token-file", "FILE", web.token_path,
           "Made if missing; by default ~/.local/state/frisket/web-token"),
      {"token", .type = OPTION_SECRET},
      TEXT("metrics-token-file", "FILE", web.metrics_token_path,
           "A second token, good for /metrics alone; made if missing"),
      {"no-token", "Let in every user of this host; only on loopback", OPTION_FLAG,
       FIELD(web.has_no_token)},
      {"read-only", "Show, and change nothing", OPTION_FLAG, FIELD(web.is_read_only)},
      TEXT("cert", "FILE", certificate_path, "Serve HTTPS with this PEM certificate"),
      TEXT("key", "FILE", key_path, "The certificate's PEM key")},
     "The page has an editor for masks and privacy areas.",
     .connects_itself = true},
    {"mqtt", "--broker HOST[:PORT]", 0, 0, run_mqtt, "Send camera states and results to an MQTT broker",
     "--broker broker.example.org --tls --rate 2",
     {TEXT("broker", "HOST[:PORT]", mqtt.broker, "The port is by default 1883, or 8883 with TLS"),
      TEXT("topic", "PREFIX", mqtt.topic, "What every topic starts with; by default frisket/HOSTNAME"),
      {"rate", "The most results a second for each pipeline, or 0; by default all", OPTION_NUMBER,
       FIELD(mqtt.rate), "HZ", 0, 1e6, .preset = INFINITY},
      {"status-every", "How often the whole status is sent; by default 10", OPTION_NUMBER,
       FIELD(mqtt.status_period_s), "SEC", 0.1, 86400, .preset = 10},
      TEXT("user", "NAME", mqtt.user, "Log in to the broker"),
      TEXT("password-file", "FILE", mqtt.password_path, "Holds the user's password"),
      {"password", .type = OPTION_SECRET},
      {"tls", "Use TLS, and trust this host's authorities", OPTION_FLAG, FIELD(mqtt.tls)},
      TEXT("ca-file", "FILE", mqtt.authority_path, "Use TLS, and trust only these"),
      TEXT("cert", "FILE", certificate_path, "Use TLS, and show the broker this certificate"),
      TEXT("key", "FILE", key_path, "The certificate's key")},
     .connects_itself = true},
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

struct form {
    char text[64];
};

static struct form form_of(const struct command_option *option)
{
    struct form form;
    if (option->type == OPTION_MASK)
        snprintf(form.text, sizeof form.text, "%s[=%s]", option->name, option->value);
    else
        snprintf(form.text, sizeof form.text, "%s %s", option->name,
                 option->value ? option->value : "");
    return form;
}

static void print_options(FILE *output, const struct command_option *options)
{
    int width = 0;
    for (const struct command_option *option = options; option->name; option++)
        width = MAX(width, (int)strlen(form_of(option).text));
    fputs("\nOptions:\n", output);
    for (const struct command_option *option = options; option->name; option++)
        if (option->type != OPTION_SECRET)
            fprintf(output, "  --%-*s  %s\n", width, form_of(option).text, option->help);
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
    fprintf(output, "\n%s.\n", command->help);
    if (command->more_help)
        fprintf(output, "%s\n", command->more_help);
    print_options(output, command->options);
    fprintf(output, "\nExample:\n  frisketctl %s %s\n", command->name, command->example);
}
