#pragma once

/* The path in a file camera's own parameters. */
const char *file_source_path(const void *own);
