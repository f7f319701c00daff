/* tests/system/test_containers.py checks the readers against NumPy and OpenCV. */
#include <png.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "core/still.h"
#include "tests/unit/unit.h"

static char path[32];

static FILE *create_file(void)
{
    FILE *file = fdopen(memfd_create("still", MFD_CLOEXEC), "w");
    assert_non_null(file);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    return file;
}

static bool load_npy(const char *shape, const double *values, size_t count, struct still *still,
                     struct error *error)
{
    char text[128];
    int length = snprintf(text, sizeof text,
                          "{'descr': '<f8', 'fortran_order': False, 'shape': %s, }\n", shape);
    FILE *file = create_file();
    fprintf(file, "\x93NUMPY%c%c%c%c%s", 1, 0, length, 0, text);
    fwrite(values, sizeof *values, count, file);
    fflush(file);
    bool loaded = still_load(&(struct named_file){path}, still, error);
    fclose(file);
    return loaded;
}

TEST(three_planes_are_one_colour_frame)
{
    struct still still;
    struct error error;
    assert_true(load_npy("(3, 1, 2)", (double[]){1, 2, 3, 4, 5, 0.25}, 6, &still, &error));
    assert_string_equal(still.layout.shape.format->name, "rgbf32p");
    assert_memory_equal(still.pixels, ((float[]){1, 2, 3, 4, 5, 0.25f}), 6 * sizeof(float));
    still_finish(&still);
}

TEST(a_png_keeps_its_values)
{
    const uint16_t values[] = {1, 258, 40000, 65535};
    png_image png = {.version = PNG_IMAGE_VERSION, .width = 2, .height = 2, PNG_FORMAT_LINEAR_Y};
    FILE *file = create_file();
    assert_true(png_image_write_to_stdio(&png, file, false, values, 0, NULL));
    fflush(file);
    struct still still;
    struct error error;
    assert_true(still_load(&(struct named_file){path}, &still, &error));
    assert_string_equal(still.layout.shape.format->name, "gray16");
    assert_memory_equal(still.pixels, values, sizeof values);
    still_finish(&still);
    fclose(file);
}

static void check_refusal(const struct still *still, const struct error *error, const char *cause)
{
    assert_null(still->pixels);
    assert_int_equal(error->code, EINVAL);
    assert_string_equal(error->path, "");
    assert_non_null(strstr(error->message, path));
    assert_non_null(strstr(error->message, cause));
}

TEST(errors_name_the_file_and_the_cause)
{
    const double values[8] = {0};
    struct still still;
    struct error error;
    assert_false(load_npy("(2, 2, 2)", values, 8, &still, &error));
    check_refusal(&still, &error, "not one frame");
    assert_false(load_npy("(2, 2)", values, 3, &still, &error));
    check_refusal(&still, &error, "in the middle of a frame");
    assert_false(still_load(&(struct named_file){path}, &still, &error));
    check_refusal(&still, &error, "No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_planes_are_one_colour_frame),
        cmocka_unit_test(a_png_keeps_its_values),
        cmocka_unit_test(errors_name_the_file_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
