/* frisketctl: reads the command line, and runs one command. */
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config/validate.h"
#include "ipc/ctl/commands.h"

struct command {
    const char *name;
    const char *arguments;
    const char *options; /* their letters in the table below */
    int least_words;
    int most_words;
    int (*run)(const struct invocation *invocation);
    const char *help;
    const char *example;
    own_main_function *own_main; /* in place of `run` */
};

static const struct command commands[] = {
    {"status", "[--json]", "j", 0, 0, run_status, "Show the cameras and pipelines", "--json"},
    {"cameras", "[--json]", "j", 0, 0, run_cameras, "List the V4L2 cameras, with a config to paste",
     "--json"},
    {"config", "[--diff] [--json]", "dj", 0, 0, run_config,
     "Print the config that is in force, or how it differs from the file", "--diff"},
    {"set", "PATH VALUE", "", 2, 2, run_set, "Set one value: JSON, or a bare word",
     "/pipelines/visitors/outside keep"},
    {"remove", "PATH", "", 1, 1, run_remove, "Remove one value", "/pipelines/visitors/ops/0"},
    {"patch", "[JSON | FILE]", "", 0, 1, run_patch,
     "Apply a merge patch, by default from standard input",
     "'{\"cameras\": {\"door\": {\"fps\": 15}}}'"},
    {"call", "METHOD [PARAMS]", "", 1, 2, run_call, "Call any method and print its result",
     "config.get"},
    {"watch", "[--frames N] [EVENT...]", "n", 0, 4, run_watch,
     "Print events, a line each: frame, camera, pipeline, config", "camera pipeline"},
    {"cat", "PIPELINE [--frames N] [--fps F] [--raw]", "nfr", 1, 1, run_cat,
     "Write frames to standard output, as Y4M or packed", "visitors --fps 30 | ffplay -"},
    {"snapshot", "PIPELINE FILE", "", 2, 2, run_snapshot, "Save the newest frame as a PNG",
     "visitors now.png"},
    {"feed", "CAMERA [--raw] [--fps F] [--mask[=NAME]]", "rfm", 1, 1, run_feed,
     "Read frames, or masks as gray8, from standard input", "bench < clip.y4m"},
    {"doctor", .help = "Check this host's set-up, and name the cure for each fault",
     .own_main = doctor_main},
    {"web", .help = "Serve a live page and Prometheus metrics", .own_main = web_main},
    {"mqtt", .help = "Send camera states and results to an MQTT broker", .own_main = mqtt_main},
};

static const struct option options[] = {
    {"socket", required_argument, NULL, 's'}, {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},      {"json", no_argument, NULL, 'j'},
    {"frames", required_argument, NULL, 'n'}, {"fps", required_argument, NULL, 'f'},
    {"diff", no_argument, NULL, 'd'},         {"raw", no_argument, NULL, 'r'},
    {"mask", optional_argument, NULL, 'm'},   {NULL},
};

struct command_line {
    const struct command *command;
    const char *socket;
    struct invocation invocation;
};

enum {
    GO_ON = -1
};

int complain(enum exit_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("frisketctl: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return (int)status;
}

int complain_of_result(int result)
{
    return complain(result == FRISKET_NO_DAEMON ? EXIT_NO_DAEMON : EXIT_FAILED, "%s",
                    frisket_error());
}

int complain_of_error(enum exit_status status, const char *subject, const struct error *error)
{
    return complain(status, "%s: %s%s%s", subject, error->path, error->path[0] ? ": " : "",
                    error->message);
}

static void print_help(FILE *output, const struct command *command)
{
    if (command) {
        fprintf(output, "usage: frisketctl [--socket PATH] %s %s\n\n%s.\n\n    frisketctl %s %s\n",
                command->name, command->arguments, command->help, command->name, command->example);
        return;
    }
    fputs("usage: frisketctl [--socket PATH] COMMAND\n\n", output);
    for (command = commands; command < commands + COUNT_OF(commands); command++)
        fprintf(output, "  %-9s %s\n", command->name, command->help);
    fputs("\nEach command has --help. The socket is by default $FRISKET_SOCKET, or else\n"
          "/run/frisket/control.sock. Exit status: 1 failed, 2 wrong usage, 3 no daemon.\n",
          output);
}

static int read_option(struct command_line *line, int letter, const char *name)
{
    struct invocation *invocation = &line->invocation;
    char *end = NULL;
    if (letter == '?')
        return EXIT_USAGE;
    if (!strchr("shv", letter) && !(line->command && strchr(line->command->options, letter)))
        return complain(EXIT_USAGE, "--%s has no meaning here; see --help", name);
    switch (letter) {
    case 'h':
        print_help(stdout, line->command);
        return EXIT_DONE;
    case 'v':
        puts("frisketctl " FRISKET_VERSION);
        return EXIT_DONE;
    case 's':
        line->socket = optarg;
        break;
    case 'j':
        invocation->json = true;
        break;
    case 'd':
        invocation->diff = true;
        break;
    case 'r':
        invocation->raw = true;
        break;
    case 'm':
        invocation->is_mask = true;
        invocation->mask_name = optarg;
        break;
    case 'n':
        invocation->frames = strtol(optarg, &end, 10);
        if (*end || invocation->frames < 1)
            return complain(EXIT_USAGE, "--frames takes a whole number from 1");
        break;
    default:
        invocation->fps = strtod(optarg, &end);
        if (*end || !(invocation->fps >= 0.001 && invocation->fps <= 1e6))
            return complain(EXIT_USAGE, "--fps takes a number from 0.001 to 1000000");
    }
    return GO_ON;
}

static int read_options(struct command_line *line, int count, char **words, bool stops_at_word)
{
    int status = GO_ON;
    int index = 0;
    int letter = 0;
    optind = 0;
    while (status == GO_ON &&
           (letter = getopt_long(count, words, stops_at_word ? "+h" : "h", options, &index)) != -1)
        status = read_option(line, letter, options[index].name);
    return status;
}

static int find_command(struct command_line *line, const char *name)
{
    struct word_list names = {.count = 0};
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        word_list_add(&names, commands[index].name);
        if (strcmp(name, commands[index].name) == 0)
            line->command = &commands[index];
    }
    if (line->command)
        return GO_ON;
    struct error error;
    fail_unknown(&error, "command", name, &names);
    return complain(EXIT_USAGE, "%s", error.message);
}

static int read_command_line(struct command_line *line, int count, char **words)
{
    int status = read_options(line, count, words, true);
    if (status == GO_ON && optind < count)
        status = find_command(line, words[optind]);
    if (status == GO_ON && line->command) {
        count -= optind;
        words += optind;
        if (line->command->own_main) {
            optind = 0;
            return line->command->own_main(line->socket, count, words);
        }
        /* Without options of its own, a command takes -1 as a value. */
        status = read_options(line, count, words, !line->command->options[0]);
    }
    if (status != GO_ON)
        return status;
    line->invocation.words = words + optind;
    if (line->command && count - optind >= line->command->least_words &&
        count - optind <= line->command->most_words)
        return GO_ON;
    print_help(stderr, line->command);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    struct command_line line = {0};
    int status = read_command_line(&line, argc, argv);
    if (status != GO_ON || !line.command)
        return status;
    int result = frisket_connect(line.socket, &line.invocation.daemon);
    if (result != FRISKET_OK)
        return complain_of_result(result);
    status = line.command->run(&line.invocation);
    frisket_close(line.invocation.daemon);
    if (status == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout)))
        return complain(EXIT_FAILED, "cannot write the output: %s", strerror(errno));
    return status;
}
