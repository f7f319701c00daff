/* Merge patches and paths, by the rules of RFC 7396 and RFC 6901. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "config/edit.h"

/* Takes ' for ", which keeps the cases readable. */
static cJSON *parse(const char *text)
{
    char *copy = strdup(text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    cJSON *value = cJSON_Parse(copy);
    free(copy);
    assert_non_null(value);
    return value;
}

/* Deletes the document. The order of keys counts. */
static void assert_document(cJSON *document, const char *expected)
{
    cJSON *wanted = parse(expected);
    char *texts[] = {cJSON_PrintUnformatted(document), cJSON_PrintUnformatted(wanted)};
    assert_string_equal(texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
    cJSON_Delete(wanted);
    cJSON_Delete(document);
}

TEST(merge_patches)
{
    static const char *const cases[][3] = {
        {"{'x': 1, 'y': 2}", "{'x': 3}", "{'x': 3, 'y': 2}"},
        {"{'x': 1, 'y': 2}", "{'x': null, 'z': null}", "{'y': 2}"},
        {"{'x': {'p': 1, 'q': 2}}", "{'x': {'q': null, 'r': 3}}", "{'x': {'p': 1, 'r': 3}}"},
        {"{'x': [1, 2]}", "{'x': [null]}", "{'x': [null]}"},
        {"{'x': 5}", "{'x': {'p': {'q': null}}}", "{'x': {'p': {}}}"},
        {"{'x': 1}", "{'X': 2}", "{'x': 1, 'X': 2}"},
        {"{'x': 1}", "[7]", "[7]"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct error error;
        cJSON *document = parse(cases[index][0]);
        cJSON *patch = parse(cases[index][1]);
        assert_true(edit_patch(&document, patch, &error));
        cJSON_Delete(patch);
        assert_document(document, cases[index][2]);
    }
}

TEST(setting_by_path)
{
    static const char *const cases[][3] = {
        {"{}", "/a~1b/c~0", "{'a/b': {'c~': 9}}"},
        {"{'l': [1, 2, 3]}", "/l/2", "{'l': [1, 2, 9]}"},
        {"{'l': [1]}", "/l/-", "{'l': [1, 9]}"},
        {"{}", "/l/-", "{'l': [9]}"},
        {"{'l': [{}, {'name': 'n'}]}", "/l/n/x", "{'l': [{}, {'name': 'n', 'x': 9}]}"},
        {"{'x': 1}", "", "9"},
        {"{'l': [1]}", "/l/1", NULL},
        {"{'l': [1]}", "/l/99999999999999999999", NULL},
        {"{}", "/a~2", NULL},
        {"{}", "/a~", NULL},
    };
    cJSON *nine = parse("9");
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct error error;
        const char *expected = cases[index][2];
        cJSON *document = parse(cases[index][0]);
        assert_int_equal(edit_set(&document, cases[index][1], nine, &error), expected != NULL);
        assert_document(document, expected ? expected : cases[index][0]);
    }
    cJSON_Delete(nine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merge_patches),
        cmocka_unit_test(setting_by_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
