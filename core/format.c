#include "core/format.h"

#include <endian.h>
#include <string.h>
#include <strings.h>

#define GRAY(type, scale)                                                                          \
    .model = MODEL_GRAY, .sample = (type), .full_scale = (scale), .channels = 1, .group_width = 1, \
    .group_height = 1, .planes = 1, .plane = {{1, 1, 1, {0}}}

#define YUV(group_rows)                                                                          \
    .model = MODEL_YUV, .sample = SAMPLE_U8, .full_scale = 255, .channels = 3, .group_width = 2, \
    .group_height = (group_rows)

const struct format formats[] = {
    {"gray8", {"gray", "grey", "y8", "mono8"}, "GREY", GRAY(SAMPLE_U8, 255)},
    {"gray16", {"y16", "gray16le", "mono16"}, "Y16 ", GRAY(SAMPLE_U16, 65535)},
    {"f32", {"grayf32", "grayf32le"}, "", GRAY(SAMPLE_F32, 1)},
    {"yuyv",
     {"yuyv422", "yuy2", "yuv422_8", "ycbcr422_8"},
     "YUYV",
     YUV(1),
     .planes = 1,
     .plane = {{4, 2, 1, {0, 1, 0, 2}}}},
    {"uyvy",
     {"uyvy422", "yuv422_8_uyvy", "ycbcr422_8_cbycry"},
     "UYVY",
     YUV(1),
     .planes = 1,
     .plane = {{4, 2, 1, {1, 0, 2, 0}}}},
    {"nv12", {NULL}, "NV12", YUV(2), .planes = 2, .plane = {{1, 1, 1, {0}}, {2, 2, 2, {1, 2}}}},
    {"yuv420",
     {"yuv420p", "yu12", "i420"},
     "YU12",
     YUV(2),
     .planes = 3,
     .plane = {{1, 1, 1, {0}}, {1, 2, 2, {1}}, {1, 2, 2, {2}}}},
    {"rgb24",
     {"rgb3", "rgb8packed"},
     "RGB3",
     .model = MODEL_RGB,
     .sample = SAMPLE_U8,
     .full_scale = 255,
     .channels = 3,
     .group_width = 1,
     .group_height = 1,
     .planes = 1,
     .plane = {{3, 1, 1, {0, 1, 2}}}},
    {NULL},
};

const struct format *format_find(const char *name)
{
    for (const struct format *format = formats; format->name; format++) {
        if (strcasecmp(name, format->name) == 0)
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
