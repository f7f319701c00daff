/* The commands and their options, as rows that feed both the parser and --help. */
#pragma once

#include <stdio.h>

#include "ipc/ctl/commands.h"

#define MOST_OPTIONS 12

enum option_type {
    OPTION_FLAG,
    OPTION_COUNT,  /* a long */
    OPTION_NUMBER, /* a double; it may be a fraction, as 30000/1001 */
    OPTION_TEXT,
    OPTION_TEXTS,  /* a struct repeated */
    OPTION_MASK,   /* a flag, and `mask_name` if it has one after an = */
    OPTION_SECRET, /* refused; without its row it would pass for NAME-file, cut short */
};

struct command_option {
    const char *name;
    const char *help;
    enum option_type type;
    size_t offset;     /* in struct invocation */
    const char *value; /* its name in the help; NULL for a flag */
    double least;
    double most;
    double preset; /* of a number */
};

struct command {
    const char *name;
    const char *arguments;
    int least_words;
    int most_words;
    int (*run)(const struct invocation *invocation);
    const char *help;
    const char *example;
    struct command_option options[MOST_OPTIONS]; /* they end at one with no name */
    const char *more_help;                       /* optional */
    bool connects_itself;                        /* since it works with no daemon too */
};

/* Ends with a row whose name is NULL. */
extern const struct command commands[];

/* For a NULL command, the list of them all. */
void print_help(FILE *output, const struct command *command);
void print_usage(FILE *output, const struct command *command);
