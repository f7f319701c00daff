/* The files of page/, which are built into the program. */
#pragma once

struct asset {
    const char *path; /* in a URL */
    const char *type;
    const char *text;
};

/* NULL if there is none. */
const struct asset *asset_find(const char *path);
