#include "cli/output/annotator.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/session/files.h"

enum { LONGEST_STEM = 100 };

typedef struct kept {
    struct kept *next;
    kn_origin origin;
    uint64_t number; /* among all pictures of the run */
    uint32_t width, height;
    uint8_t pixels[];
} kept;

struct annotator {
    kn_source *source;
    const char *path;
    bool is_folder;
    uint64_t pictures;
    atomic_bool has_failed;
    pthread_mutex_t mutex; /* guards the queue, which the pipeline's depth keeps short */
    kept *oldest, **end;
};

enum { GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5, LONGEST_TAG = 12 };

typedef struct canvas {
    uint8_t *pixels;
    long width, height;
} canvas;

static const uint8_t sure[] = {0, 140, 60}, unsure[] = {220, 40, 40}, white[] = {255, 255, 255};

/* Each octal digit is a row of three dots. What is not here is drawn as the question mark. */
static const char characters[] = "?0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ+-.,=/ ";
static const uint16_t glyphs[] = {
    071302, 075557, 026227, 071747, 071717, 055711, 074717, 074757, 071122, 075757, 075717,
    025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655,
    044447, 057755, 065555, 025552, 065644, 025573, 065655, 034216, 072222, 055557, 055552,
    055775, 055255, 055222, 071247, 002720, 000700, 000002, 000024, 007070, 011244, 000000};
_Static_assert(sizeof glyphs / sizeof *glyphs == sizeof characters - 1, "a glyph a character");

static long larger(long a, long b) {
    return a > b ? a : b;
}

static void fill(const canvas *c, long left, long top, long width, long height,
                 const uint8_t *colour) {
    for (long y = larger(top, 0); y < top + height && y < c->height; y++)
        for (long x = larger(left, 0); x < left + width && x < c->width; x++)
            memcpy(c->pixels + 3 * (y * c->width + x), colour, 3);
}

static void draw_glyph(const canvas *c, long left, long top, long dot, char character) {
    const char *known = strchr(characters, toupper((unsigned char)character));
    unsigned bits = glyphs[known ? known - characters : 0];
    for (long i = 0; i < GLYPH_WIDTH * GLYPH_HEIGHT; i++)
        if (bits >> (GLYPH_WIDTH * GLYPH_HEIGHT - 1 - i) & 1)
            fill(c, left + i % GLYPH_WIDTH * dot, top + i / GLYPH_WIDTH * dot, dot, dot, white);
}

/* The tag stands on the box, or hangs inside it at the picture's top edge. */
static void draw_answer(const canvas *c, const kn_origin *box, const char *name) {
    const uint8_t *colour = name ? sure : unsure;
    long line = larger(box->height / 40, 1), dot = larger(box->height / 16, 1);
    long left = box->x - line, top = box->y - line;
    long width = box->width + 2 * line, height = box->height + 2 * line;
    fill(c, left, top, width, line, colour);
    fill(c, left, top + height - line, width, line, colour);
    fill(c, left, top, line, height, colour);
    fill(c, left + width - line, top, line, height, colour);
    const char *text = name ? name : "?";
    long length = (long)strnlen(text, LONGEST_TAG), tag_height = (GLYPH_HEIGHT + 2) * dot;
    left = larger(left, 0);
    top = larger(top - tag_height, 0);
    fill(c, left, top, (length * (GLYPH_WIDTH + 1) + 1) * dot, tag_height, colour);
    for (long i = 0; i < length; i++)
        draw_glyph(c, left + (i * (GLYPH_WIDTH + 1) + 1) * dot, top + dot, dot, text[i]);
}

/* An RGB copy of the picture, which the caller frees, or NULL. `answers` may be NULL. */
static uint8_t *drawing_of(const uint8_t *grey, uint32_t width, uint32_t height,
                           const picture_answers *answers) {
    size_t area = (size_t)width * height;
    canvas c = {malloc(3 * area), width, height};
    for (size_t i = 0; c.pixels && i < area; i++)
        memset(c.pixels + 3 * i, grey[i], 3);
    for (size_t i = 0; c.pixels && answers && i < answers->count; i++)
        draw_answer(&c, &answers->origins[i], answers->digits[i].name);
    return c.pixels;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool names_a_picture(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && (strcasecmp(suffix, ".png") == 0 || strcasecmp(suffix, ".jpg") == 0 ||
                      strcasecmp(suffix, ".jpeg") == 0);
}

static outcome choose_place(annotator *a, const options *given) {
    kn_source_info info;
    kn_part_info first;
    kn_source_describe(a->source, &info, sizeof info);
    kn_source_describe_part(a->source, 0, &first, sizeof first);
    if (!info.has_pictures)
        return MISUSE("--annotate is for pictures and video; --seen FILE shows frames");
    a->is_folder = is_folder(a->path) || !names_a_picture(a->path);
    if (!a->is_folder && (given->operands.count > 1 || !first.is_one_picture))
        return MISUSE("--annotate %s has room for one picture; for more, name a folder", a->path);
    if (!a->is_folder)
        return output_check(given, (output){"--annotate", "picture", a->path});
    if (!is_folder(a->path) && mkdir(a->path, 0777) != 0)
        return FAIL("cannot create the folder %s: %s", a->path, strerror(errno));
    return DONE;
}

outcome annotator_open(annotator **opened, const options *given, kn_source *source) {
    annotator *a = *opened = malloc(sizeof *a);
    if (!a)
        return FAIL_MEMORY();
    *a = (annotator){.source = source,
                     .path = given->pictures.annotate,
                     .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .end = &a->oldest};
    return choose_place(a, given);
}

/* In a folder: 000012-photo.png. The number keeps pictures of the same name apart. */
static outcome name_file(const annotator *a, const kept *picture, char path[PATH_MAX]) {
    const char *source = kn_source_origin_name(a->source, &picture->origin);
    const char *name = strrchr(source, '/') ? strrchr(source, '/') + 1 : source;
    int stem = (int)strcspn(name, ".?");
    int length = a->is_folder ? snprintf(path, PATH_MAX, "%s/%06" PRIu64 "-%.*s.png", a->path,
                                         picture->number, stem < LONGEST_STEM ? stem : 0, name)
                              : snprintf(path, PATH_MAX, "%s", a->path);
    return length < PATH_MAX ? DONE : FAIL("--annotate %s: %s", a->path, strerror(ENAMETOOLONG));
}

static outcome save(const annotator *a, const kept *picture, const picture_answers *answers) {
    char path[PATH_MAX];
    TRY(name_file(a, picture, path));
    uint8_t *drawn = drawing_of(picture->pixels, picture->width, picture->height, answers);
    if (!drawn)
        return FAIL_MEMORY();
    kn_error error;
    kn_status status =
        kn_picture_save(path, drawn, picture->width, picture->height, KN_PIXELS_RGB, &error);
    free(drawn);
    return check(status, &error);
}

static void give_up(annotator *a) {
    a->has_failed = true;
    kn_source_interrupt(a->source);
}

static void finish(annotator *a, kept *picture, const picture_answers *answers) {
    if (picture && !a->has_failed && save(a, picture, answers) != DONE)
        give_up(a);
    free(picture);
}

void annotator_keep(annotator *a, const kn_picture *picture, const kn_origin *origin) {
    size_t area = (size_t)picture->width * picture->height;
    kept *copy = malloc(sizeof *copy + area);
    if (!copy) {
        (void)FAIL_MEMORY();
        give_up(a);
        return;
    }
    *copy = (kept){NULL, *origin, a->pictures++, picture->width, picture->height};
    memcpy(copy->pixels, picture->pixels, area);
    if (!origin->digits) {
        finish(a, copy, NULL);
        return;
    }
    pthread_mutex_lock(&a->mutex);
    *a->end = copy;
    a->end = &copy->next;
    pthread_mutex_unlock(&a->mutex);
}

static kept *take_oldest(annotator *a) {
    pthread_mutex_lock(&a->mutex);
    kept *oldest = a->oldest;
    a->oldest = oldest ? oldest->next : NULL;
    a->end = a->oldest ? a->end : &a->oldest;
    pthread_mutex_unlock(&a->mutex);
    return oldest;
}

void annotator_write(annotator *a, const picture_answers *answers) {
    finish(a, take_oldest(a), answers);
}

bool annotator_has_failed(const annotator *a) {
    return a && a->has_failed;
}

void annotator_close(annotator *a) {
    if (!a)
        return;
    while (a->oldest)
        free(take_oldest(a));
    pthread_mutex_destroy(&a->mutex);
    free(a);
}
