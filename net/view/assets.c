#include "net/view/assets.h"

#include <string.h>

#define SCRIPT "text/javascript; charset=utf-8"
#define ASSETS(X)                                                                                  \
    X(index, html, "text/html; charset=utf-8")                                                     \
    X(page, css, "text/css; charset=utf-8")                                                        \
    X(icon, svg, "image/svg+xml")                                                                  \
    X(main, js, SCRIPT)                                                                            \
    X(common, js, SCRIPT)                                                                          \
    X(scene, js, SCRIPT)                                                                           \
    X(pad, js, SCRIPT)                                                                             \
    X(sources, js, SCRIPT)                                                                         \
    X(inside, js, SCRIPT)                                                                          \
    X(teacher, js, SCRIPT)                                                                         \
    X(curve, js, SCRIPT)                                                                           \
    X(stages, js, SCRIPT)                                                                          \
    X(cameras, html, "text/html; charset=utf-8")                                                   \
    X(cameras, css, "text/css; charset=utf-8")                                                     \
    X(cameras, js, SCRIPT)                                                                         \
    X(fields, js, SCRIPT)                                                                          \
    X(readings, js, SCRIPT)

#define EMBED(name, suffix, type)                                                                  \
    __asm__(".pushsection .rodata\n"                                                               \
            ".hidden page_start_of_" #name #suffix ", page_end_of_" #name #suffix "\n"             \
            ".globl page_start_of_" #name #suffix ", page_end_of_" #name #suffix "\n"              \
            "page_start_of_" #name #suffix ": .incbin \"" KN_PAGE_FOLDER "/" #name "." #suffix     \
            "\"\n"                                                                                 \
            "page_end_of_" #name #suffix ":\n"                                                     \
            ".popsection\n");                                                                      \
    extern const char page_start_of_##name##suffix[], page_end_of_##name##suffix[];
ASSETS(EMBED)

#define ROW(name, suffix, type)                                                                    \
    {"/" #name "." #suffix, type, page_start_of_##name##suffix, page_end_of_##name##suffix},
static const page_asset assets[] = {ASSETS(ROW){0}};

const page_asset *page_asset_at(const char *path) {
    const char *name = strcmp(path, "/") == 0 ? "/index.html" : path;
    for (const page_asset *asset = assets; asset->name; asset++)
        if (strcmp(asset->name, name) == 0)
            return asset;
    return NULL;
}
