#include "core/format.h"

#include <endian.h>
#include <string.h>
#include <strings.h>

#define UNSHARED .group_width = 1, .group_height = 1

#define ONE_SAMPLE(type, scale)                                                    \
    .sample = (type), .full_scale = (scale), .channels = 1, UNSHARED, .planes = 1, \
    .plane = {{1, 1, 1, {0}}}

#define YUV(group_rows)                                                                          \
    .model = MODEL_YUV, .sample = SAMPLE_U8, .full_scale = 255, .channels = 3, .group_width = 2, \
    .group_height = (group_rows)

#define PACKED_RGB(count, ...)                                                                 \
    .model = MODEL_RGB, .sample = SAMPLE_U8, .full_scale = 255, .channels = (count), UNSHARED, \
    .planes = 1, .plane = {{count, 1, 1, {__VA_ARGS__}}}

/* clang-format off */
#define MOSAIC(x, y, type, scale) .model = MODEL_BAYER, .red_x = (x), .red_y = (y), ONE_SAMPLE(type, scale)

/* One order of the colours, at each depth. GenICam names it by its first row alone. */
#define BAYER(order, row, x, y, code8, code10, code12, code16) \
    {order "8", {"bayer_" order "8", "bayer" row "8", "s" order "8"}, code8, MOSAIC(x, y, SAMPLE_U8, 255)}, \
    {order "10", {"bayer" row "10", "s" order "10"}, code10, MOSAIC(x, y, SAMPLE_U16, 1023)}, \
    {order "12", {"bayer" row "12", "s" order "12"}, code12, MOSAIC(x, y, SAMPLE_U16, 4095)}, \
    {order "16", {"bayer_" order "16le", "bayer" row "16", "s" order "16"}, code16, MOSAIC(x, y, SAMPLE_U16, 65535)}

const struct format formats[] = {
    {"gray8", {"gray", "y8", "mono8"}, "GREY", MODEL_GRAY, ONE_SAMPLE(SAMPLE_U8, 255)},
    {"y10", {"gray10le", "mono10"}, "Y10 ", MODEL_GRAY, ONE_SAMPLE(SAMPLE_U16, 1023)},
    {"y12", {"gray12le", "mono12"}, "Y12 ", MODEL_GRAY, ONE_SAMPLE(SAMPLE_U16, 4095)},
    {"gray16", {"y16", "gray16le", "mono16"}, "Y16 ", MODEL_GRAY, ONE_SAMPLE(SAMPLE_U16, 65535)},
    {"f32", {"grayf32", "grayf32le"}, "", MODEL_GRAY, ONE_SAMPLE(SAMPLE_F32, 1)},
    {"c64", {"complex64"}, "", MODEL_COMPLEX, SAMPLE_F32, .full_scale = 1, .channels = 2, UNSHARED,
     .planes = 1, .plane = {{2, 1, 1, {0, 1}}}},
    {"yuyv", {"yuyv422", "yuy2", "yuv422_8", "ycbcr422_8"}, "YUYV", YUV(1),
     .planes = 1, .plane = {{4, 2, 1, {0, 1, 0, 2}}}},
    {"uyvy", {"uyvy422", "yuv422_8_uyvy", "ycbcr422_8_cbycry"}, "UYVY", YUV(1),
     .planes = 1, .plane = {{4, 2, 1, {1, 0, 2, 0}}}},
    {"nv12", {NULL}, "NV12", YUV(2),
     .planes = 2, .plane = {{1, 1, 1, {0}}, {2, 2, 2, {1, 2}}}},
    {"yuv420", {"yuv420p", "i420"}, "YU12", YUV(2),
     .planes = 3, .plane = {{1, 1, 1, {0}}, {1, 2, 2, {1}}, {1, 2, 2, {2}}}},
    {"rgb24", {"rgb8packed"}, "RGB3", PACKED_RGB(3, 0, 1, 2)},
    {"bgr24", {"bgr8packed"}, "BGR3", PACKED_RGB(3, 2, 1, 0)},
    {"rgba", {"rgba8", "rgba8packed"}, "AB24", PACKED_RGB(4, 0, 1, 2, 3)},
    {"bgra", {"bgra8", "bgra8packed"}, "AR24", PACKED_RGB(4, 2, 1, 0, 3)},
    {"rgbf32p", {NULL}, "", MODEL_RGB, SAMPLE_F32, .full_scale = 1, .channels = 3, UNSHARED,
     .planes = 3, .plane = {{1, 1, 1, {0}}, {1, 1, 1, {1}}, {1, 1, 1, {2}}}},
    BAYER("rggb", "rg", 0, 0, "RGGB", "RG10", "RG12", "RG16"),
    BAYER("grbg", "gr", 1, 0, "GRBG", "BA10", "BA12", "GR16"),
    BAYER("gbrg", "gb", 0, 1, "GBRG", "GB10", "GB12", "GB16"),
    BAYER("bggr", "bg", 1, 1, "BA81", "BG10", "BG12", "BYR2"),
    {NULL},
};
/* clang-format on */

const struct format *format_find(const char *name)
{
    for (const struct format *format = formats; format->name; format++) {
        if (strcasecmp(name, format->name) == 0 ||
            (name[0] && strcasecmp(name, format->fourcc) == 0))
            return format;
        for (const char *const *alias = format->aliases; *alias; alias++)
            if (strcasecmp(name, *alias) == 0)
                return format;
    }
    return NULL;
}

uint32_t format_fourcc(const struct format *format)
{
    uint32_t code;
    memcpy(&code, format->fourcc, sizeof code);
    return le32toh(code);
}

const struct format *format_from_fourcc(uint32_t fourcc)
{
    for (const struct format *format = formats; format->name; format++)
        if (fourcc != 0 && format_fourcc(format) == fourcc)
            return format;
    return NULL;
}

bool format_same_storage(const struct format *first, const struct format *second)
{
    return first == second ||
           (first->model != MODEL_YUV && second->model != MODEL_YUV &&
            first->sample == second->sample && first->channels == second->channels &&
            first->planes == second->planes);
}
