/* Edits to a JSON document. Each copies what it takes from its arguments. After a failure the
 * document may be half changed, so edit a copy. */
#pragma once

#include "config/json.h"

/* An RFC 7396 merge patch. *document may be replaced. */
bool edit_patch(cJSON **document, const cJSON *patch, struct error *error);

/* `path` is a JSON Pointer (RFC 6901), in which a list's element may also go by its "name".
 * Setting creates the objects on the way to a new key, and "-" appends to a list. */
bool edit_set(cJSON **document, const char *path, const cJSON *value, struct error *error);
bool edit_remove(cJSON **document, const char *path, struct error *error);

/* Another document, or the same place in it, on either side of an edit. */
struct edited {
    const cJSON *before;
    const cJSON *after;
};

/* These make *document agree with `edited.after` at the places that the edit touched. A list counts
 * as one value. They fail if the edit is to a part of a camera, say, that only *document lacks. */
bool edit_copy_patched(cJSON **document, struct edited edited, const cJSON *patch,
                       struct error *error);
bool edit_copy_path(cJSON **document, struct edited edited, const char *path, struct error *error);
