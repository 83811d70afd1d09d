#include "producers/source/keys.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/tables/lines.h"

#define DIGITS "0123456789"
#define MAX_DIGITS 15 /* a double holds them all */

kn_status kn_strings_append(kn_strings *cells, const char *cell, const char *owner,
                            kn_error *error) {
    uint32_t start = (uint32_t)cells->text.size;
    size_t size = strlen(cell) + 1;
    cells->text.allowance = cells->starts.allowance = KN_MAX_COLUMN_BYTES;
    if (cells->text.size + cells->starts.size + size + sizeof start > KN_MAX_COLUMN_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "%s: has ids or file names, and a column of more than %zu bytes", owner,
                       KN_MAX_COLUMN_BYTES);
    KN_TRY(kn_spool_append(&cells->text, (const uint8_t *)cell, size, owner, error));
    KN_TRY(kn_spool_append(&cells->starts, (const uint8_t *)&start, sizeof start, owner, error));
    cells->count++;
    return KN_OK;
}

const char *kn_strings_at(const kn_strings *cells, size_t row) {
    uint32_t start;
    memcpy(&start, cells->starts.memory + row * sizeof start, sizeof start);
    return (const char *)cells->text.memory + start;
}

void kn_strings_clear(kn_strings *cells) {
    kn_spool_clear(&cells->text);
    kn_spool_clear(&cells->starts);
    cells->count = 0;
}

int64_t kn_key_number(const char *key) {
    double value = kn_cell_number(key);
    return value >= 0 && value < 1e15 && value == (double)(int64_t)value ? (int64_t)value : -1;
}

void kn_id_survey_add(kn_id_survey *survey, int64_t id) {
    if (!survey->count++) {
        survey->first = survey->low = survey->high = id;
    } else {
        bool starts_again = id == survey->first && survey->last > id;
        survey->falls |= id <= survey->last;
        survey->skips |= id != survey->last + 1 && !starts_again;
    }
    survey->has_text |= id < 0;
    if (id >= 0 && (id < survey->low || survey->low < 0))
        survey->low = id;
    survey->high = KN_MAX(survey->high, id);
    survey->last = id;
}

kn_id_survey kn_id_survey_of(const kn_strings *keys) {
    kn_id_survey survey = {0};
    for (size_t row = 0; row < keys->count; row++)
        kn_id_survey_add(&survey, kn_key_number(kn_strings_at(keys, row)));
    return survey;
}

const char *kn_picture_extension(const char *name) {
    static const char *const extensions[] = {".png", ".jpg",  ".jpeg", ".bmp", ".pgm",
                                             ".ppm", ".pbm",  ".pnm",  ".tif", ".tiff",
                                             ".gif", ".jfif", ".webp", ".heic"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < KN_COUNT(extensions); i++)
        if (strcasecmp(dot, extensions[i]) == 0)
            return dot;
    return NULL;
}

int64_t kn_number_in_name(const char *name) {
    for (const char *slash; (slash = strpbrk(name, "/\\"));)
        name = slash + 1;
    const char *digits = name + strcspn(name, DIGITS);
    size_t length = strspn(digits, DIGITS);
    if (!length || length > MAX_DIGITS || strpbrk(digits + length, DIGITS))
        return -1;
    return strtoll(digits, NULL, 10);
}
