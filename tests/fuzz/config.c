/* A config's text: the parser, the validator, and the merging of it with another. */
#include "config/merge.h"
#include "daemon/settings.h"
#include "tests/fuzz/example.h"

static void count_difference(void *count, UNUSED const struct difference *difference)
{
    ++*(size_t *)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    cJSON *document = json_parse((const char *)data, size, &error);
    if (!document) {
        require(error.message[0], "a refusal has a message");
        return 0;
    }
    /* The saved state is merged before it is validated. */
    cJSON *example = example_config();
    if (cJSON_IsObject(document)) {
        cJSON *same = merge_edits(example, example, document);
        require(json_equal(same, document), "an unedited file overrides nothing");
        cJSON_Delete(same);
        cJSON_Delete(merge_edits(document, example, example));
        cJSON *empty = cJSON_CreateObject();
        cJSON_Delete(merge_edits(example, empty, document));
        cJSON_Delete(merge_edits(empty, example, document));
        cJSON_Delete(empty);
    }
    struct settings *settings = settings_create(document, "/absent", &error);
    if (settings) {
        size_t count = 0;
        merge_visit_differences(example, document, example, count_difference, &count);
        require((count == 0) == json_equal(example, document), "what differs is listed");
    }
    settings_release(settings);
    cJSON_Delete(example);
    return 0;
}
