#include "ipc/web/assets.h"

#include <string.h>

#include "core/base.h"

#define TYPE_css "text/css; charset=utf-8"
#define TYPE_html "text/html; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#define TYPE_svg "image/svg+xml"

/* clang-format off */
#define FILES(X) \
    X(index, html) X(icon, svg) X(base, css) X(overview, css) X(detail, css) \
    X(main, js) X(api, js) X(live, js) X(model, js) X(edits, js) X(dom, js) X(screen, js) \
    X(figures, js) X(overview, js) X(detail, js) X(editor, js) X(stage, js) X(shapes, js) \
    X(outlines, js) X(gestures, js) X(panel, js) X(fields, js)

#define EMBED(name, ending) \
    __asm__(".pushsection .rodata\n" \
            "page_" #name "_" #ending ": .incbin \"ipc/web/page/" #name "." #ending "\"\n" \
            ".byte 0\n" \
            ".popsection"); \
    extern const char page_##name##_##ending[] __attribute__((visibility("hidden")));
/* clang-format on */

#define ROW(name, ending) {"/" #name "." #ending, TYPE_##ending, page_##name##_##ending},

FILES(EMBED)

static const struct asset assets[] = {{"/", TYPE_html, page_index_html}, FILES(ROW)};

const struct asset *asset_find(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(assets); index++)
        if (strcmp(path, assets[index].path) == 0)
            return &assets[index];
    return NULL;
}
