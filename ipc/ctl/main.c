/* frisketctl: reads the command line, and runs one command. */
#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "config/words.h"
#include "ipc/ctl/table.h"

#define MOST_WORDS 4

struct command_line {
    const struct command *command;
    bool wants_help;
    char *words[MOST_WORDS + 1];
    int word_count; /* it goes on counting past the room */
    struct invocation invocation;
};

enum {
    GO_ON = -1,
    FIRST_OWN_OPTION = 256 /* getopt's value for a command's first */
};

static const struct option general_options[] = {
    {"socket", required_argument, NULL, 's'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
};

static void *field_of(struct invocation *invocation, const struct command_option *option)
{
    return (char *)invocation + option->offset;
}

static int read_number(const struct command_option *option, void *field)
{
    bool is_whole = option->type == OPTION_COUNT;
    char *end = NULL;
    double number = is_whole ? (double)strtol(optarg, &end, 10) : strtod(optarg, &end);
    if (!is_whole && *end == '/')
        number /= strtod(end + 1, &end);
    if (end == optarg || *end || !(number >= option->least && number <= option->most))
        return complain(EXIT_USAGE, "--%s takes a %snumber from %g to %.10g", option->name,
                        is_whole ? "whole " : "", option->least, option->most);
    if (is_whole)
        *(long *)field = (long)number;
    else
        *(double *)field = number;
    return GO_ON;
}

static int read_repeated(const struct command_option *option, struct repeated *values)
{
    if (values->count == COUNT_OF(values->at))
        return complain(EXIT_USAGE, "--%s may be given %zu times", option->name, values->count);
    values->at[values->count++] = optarg;
    return GO_ON;
}

static int read_value(struct invocation *invocation, const struct command_option *option)
{
    void *field = field_of(invocation, option);
    switch (option->type) {
    case OPTION_COUNT:
    case OPTION_NUMBER:
        return read_number(option, field);
    case OPTION_TEXTS:
        return read_repeated(option, field);
    case OPTION_SECRET:
        return complain(EXIT_USAGE, "every user can see a command line, so use --%s-file",
                        option->name);
    case OPTION_TEXT:
        *(const char **)field = optarg;
        break;
    case OPTION_MASK:
        invocation->mask_name = optarg;
        *(bool *)field = true;
        break;
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    }
    return GO_ON;
}

static int complain_of_option(const struct command *command, const char *word)
{
    struct word_list names = {.count = 0};
    for (size_t index = 0; command && command->options[index].name; index++)
        if (command->options[index].type != OPTION_SECRET)
            word_list_add(&names, command->options[index].name);
    for (size_t index = 0; index < COUNT_OF(general_options); index++)
        word_list_add(&names, general_options[index].name);
    struct error error;
    fail_unknown(&error, "option", word + strspn(word, "-"), words_of(&names));
    return complain(EXIT_USAGE, "%s", error.message);
}

/* `options` is zeroed, and has room for them all and an end. */
static void list_options(const struct command *command, struct option *options)
{
    for (int index = 0; command && command->options[index].name; index++) {
        const struct command_option *own = &command->options[index];
        int takes = own->value ? required_argument : no_argument;
        if (own->type == OPTION_MASK || own->type == OPTION_SECRET)
            takes = optional_argument;
        *options++ = (struct option){own->name, takes, NULL, FIRST_OWN_OPTION + index};
    }
    memcpy(options, general_options, sizeof general_options);
}

/* Reads the option at `optind`. */
static int read_option(struct command_line *line, int count, char **words)
{
    struct option options[MOST_OPTIONS + COUNT_OF(general_options) + 1] = {{NULL}};
    list_options(line->command, options);
    const char *word = words[optind];
    int found = getopt_long(count, words, "+:h", options, NULL);
    switch (found) {
    case 'h':
        line->wants_help = true;
        return GO_ON;
    case 's':
        line->invocation.socket = optarg;
        return GO_ON;
    case 'v':
        puts("frisketctl " FRISKET_VERSION);
        return EXIT_DONE;
    case ':':
        return complain(EXIT_USAGE, "%s needs a value", word);
    default:
        if (!line->command || found < FIRST_OWN_OPTION)
            return complain_of_option(line->command, word);
        return read_value(&line->invocation, &line->command->options[found - FIRST_OWN_OPTION]);
    }
}

static void set_command(struct command_line *line, const struct command *command)
{
    line->command = command;
    for (const struct command_option *option = command->options; option->name; option++)
        if (option->type == OPTION_NUMBER)
            *(double *)field_of(&line->invocation, option) = option->preset;
}

static int find_command(struct command_line *line, const char *name)
{
    struct word_list names = {.count = 0};
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(name, command->name) == 0) {
            set_command(line, command);
            return GO_ON;
        }
        word_list_add(&names, command->name);
    }
    struct error error;
    fail_unknown(&error, "command", name, words_of(&names));
    return complain(EXIT_USAGE, "%s", error.message);
}

static int read_word(struct command_line *line, char *word)
{
    if (line->command) {
        if (line->word_count < MOST_WORDS)
            line->words[line->word_count] = word;
        line->word_count++;
        return GO_ON;
    }
    if (strcmp(word, "help") != 0)
        return find_command(line, word);
    line->wants_help = true;
    return GO_ON;
}

/* A negative number is a value, and so is the - that names standard input or output. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && word[1] != '.' && !isdigit((unsigned char)word[1]);
}

static int read_command_line(struct command_line *line, int count, char **words)
{
    for (bool has_options = true; optind < count;) {
        int status = GO_ON;
        if (has_options && strcmp(words[optind], "--") == 0) {
            has_options = false;
            optind++;
        } else if (has_options && is_option(words[optind])) {
            status = read_option(line, count, words);
        } else {
            status = read_word(line, words[optind++]);
        }
        if (status != GO_ON)
            return status;
    }
    const struct command *command = line->command;
    if (line->wants_help || !command) {
        print_help(line->wants_help ? stdout : stderr, command);
        return line->wants_help ? EXIT_DONE : EXIT_USAGE;
    }
    if (!line->invocation.certificate_path != !line->invocation.key_path)
        return complain(EXIT_USAGE, "--cert and --key go together");
    if (line->word_count >= command->least_words && line->word_count <= command->most_words)
        return GO_ON;
    print_usage(stderr, command);
    return complain(EXIT_USAGE, "too %s arguments; for example: frisketctl %s %s",
                    line->word_count < command->least_words ? "few" : "many", command->name,
                    command->example);
}

int main(int argc, char **argv)
{
    struct command_line line = {0};
    int status = read_command_line(&line, argc, argv);
    if (status != GO_ON || !line.command)
        return status;
    line.invocation.words = line.words;
    if (!line.command->connects_itself) {
        int result = frisket_connect(line.invocation.socket, &line.invocation.daemon);
        if (result != FRISKET_OK)
            return complain_of_result(result);
    }
    status = line.command->run(&line.invocation);
    frisket_close(line.invocation.daemon);
    if (status == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout)))
        return complain(EXIT_FAILED, "cannot write the output: %s", strerror(errno));
    return status;
}
