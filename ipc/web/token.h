/* Tokens, which are kept in files so that neither a log nor the process list has them. */
#pragma once

#include "core/error.h"

/* Where the token is unless the user names a file. The caller frees it. */
char *token_default_path(struct error *error);

/* Reads a token, first making a random one if there is no such file. The caller frees it. */
char *token_load(const char *path, struct error *error);

/* Its time tells nothing of where they differ. Either may be NULL, which matches nothing. */
bool token_matches(const char *token, const char *offered);
