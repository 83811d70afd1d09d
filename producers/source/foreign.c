#include "producers/source/foreign.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"

#define SHOWN_BYTES 4
#define PEEKED_BYTES 512

#define AT(place, bytes) .offset = (place), .magic = (bytes), .size = sizeof(bytes) - 1
#define GAP "[[:space:]]*"

#define AS_PICTURE "; save it as JPEG or PNG"
#define AS_ARRAY "; save its arrays as .npy or CSV"
#define AS_TABLE "; save it as CSV"
#define UNPACK "; unpack it first"
#define FAILED ", so its download probably failed"
#define PICKLE "a Python pickle, which is never read" AS_ARRAY

/* The first that fits names the file. */
static const struct signature {
    const char *advice;
    size_t offset;
    const char *magic;
    size_t size;
    const char *member;  /* text that must stand near the start too */
    const char *pattern; /* for text, in place of `magic`: an extended regular expression */
} signatures[] = {
    {"a HEIC picture" AS_PICTURE, AT(4, "ftyphei")},
    {"a HEIF picture" AS_PICTURE, AT(4, "ftypmif1")},
    {"an AVIF picture" AS_PICTURE, AT(4, "ftypavif")},
    {"a WebP picture" AS_PICTURE, AT(8, "WEBP")},
    {"a TIFF picture" AS_PICTURE, AT(0, "II*")},
    {"a TIFF picture" AS_PICTURE, AT(0, "MM\0*")},
    {"a PDF document; save its pages as JPEG or PNG", AT(0, "%PDF")},
    {"an Office document" AS_TABLE, AT(0, "\xD0\xCF\x11\xE0")},
    {"a model, not a source of frames", AT(0, "KENYONMB")},

    /* One layer of gzip has been undone by now. */
    {"packed with gzip twice; unpack it once with gunzip", AT(0, "\x1F\x8B\x08")},
    {"packed with bzip2" UNPACK, AT(4, "1AY&SY")},
    {"packed with xz" UNPACK, AT(0, "\xFD\x37zXZ")},
    {"packed with lzma" UNPACK, AT(0, "\x5D\0\0")},
    {"packed with zstd" UNPACK, AT(0, "\x28\xB5\x2F\xFD")},
    {"packed with compress (.Z)" UNPACK, AT(0, "\x1F\x9D\x90")},
    {"a 7-Zip archive" UNPACK, AT(0, "7z\xBC\xAF\x27\x1C")},
    {"a RAR archive" UNPACK, AT(0, "Rar!\x1A\x07")},
    {"a tar archive" UNPACK, AT(257, "ustar\0")},
    {"a tar archive" UNPACK, AT(257, "ustar  \0")},

    {"a Parquet file" AS_TABLE, AT(0, "PAR1\x15")},
    {"an Arrow or Feather file" AS_TABLE, AT(0, "ARROW1\0")},
    {"an SQLite database; save its table as CSV", AT(0, "SQLite format 3\0")},
    {"a MATLAB .mat file" AS_ARRAY, AT(0, "MATLAB 5.0 MAT")},
    {"a MATLAB .mat file" AS_ARRAY, AT(0, "MATLAB 7.3 MAT")},
    {"an HDF5 file" AS_ARRAY, AT(0, "\x89HDF")},
    {"a netCDF file" AS_ARRAY, AT(0, "CDF\1")},
    {"an R data file" AS_TABLE, AT(4, "\nX\n\0\0\0")},
    {"an R data file" AS_TABLE, AT(0, "X\n\0\0\0")},
    {"a safetensors file" AS_ARRAY, AT(4, "\0\0\0\0{\"")},
    {"a PyTorch file" AS_ARRAY, AT(0, "PK\3\4"), .member = "/data.pkl"},
    {"a PyTorch file" AS_ARRAY, AT(0, "\x80\2\x8A\x0A\x6C\xFC\x9C\x46")},
    {PICKLE, AT(0, "\x80\2")},
    {PICKLE, AT(0, "\x80\3")},
    {PICKLE, AT(0, "\x80\4")},
    {PICKLE, AT(0, "\x80\5")},
    {PICKLE, .pattern = "^\\(*([dl]p[01]\n|c(numpy|copy_reg|pandas)[a-z._]*\n_|[]}]q[\1]?$)"},

    {"a web page" FAILED, .pattern = "^" GAP "(<\\?xml[^>]*>" GAP
                                     ")?<(!doctype html|!--|(html|head|body|title|meta|"
                                     "script|h1)[[:space:]>])"},
    {"an XML document, such as a server sends when a download fails", .pattern = "^" GAP "<\\?xml"},
    {"a server's error message" FAILED,
     .pattern = "^([45][0-9][0-9]:? )?(Not Found|Forbidden|Access Denied|Entry not found)" GAP "$"},
    {"a Git LFS pointer; fetch the file itself with git lfs pull",
     .pattern = "^version https://git-lfs"},
    {"in LIBSVM's sparse format" AS_TABLE ", with a column for every pixel",
     .pattern = "^(#[^\n]*\n)*[-+]?[0-9.]+([ \t]+(qid|[0-9]+):[-+0-9.e]+){2}"},
    {"JSON or a printed list" AS_TABLE,
     .pattern = "^" GAP "(\\[" GAP ")*(\\{" GAP "\"|\\[" GAP "([0-9.]+[, ]|\"[^\"]*\",))"},
};

static kn_status match_text(const char *pattern, const char *text, bool *fits, kn_error *error) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return KN_FAIL_MEMORY(error, "a file's signature");
    *fits = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return KN_OK;
}

static bool has_magic(const struct signature *kind, const uint8_t *bytes, size_t size) {
    return kind->magic && kind->offset + kind->size <= size &&
           memcmp(bytes + kind->offset, kind->magic, kind->size) == 0 &&
           (!kind->member || memmem(bytes, size, kind->member, strlen(kind->member)));
}

/* Without `text` no pattern is tried. */
static kn_status check(const kn_input *input, const uint8_t *bytes, size_t size, const char *text,
                       kn_error *error) {
    for (const struct signature *kind = signatures; kind < signatures + KN_COUNT(signatures);
         kind++) {
        bool fits = has_magic(kind, bytes, size);
        if (text && kind->pattern)
            KN_TRY(match_text(kind->pattern, text, &fits, error));
        if (fits)
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: is %s", input->file.name, kind->advice);
    }
    return KN_OK;
}

kn_status kn_foreign_check_head(const kn_input *input, kn_error *error) {
    return check(input, input->head, input->head_size, NULL, error);
}

kn_status kn_foreign_check(kn_input *input, kn_error *error) {
    uint8_t bytes[PEEKED_BYTES + 1] = {0};
    size_t size = kn_input_peek(input, bytes, PEEKED_BYTES);
    size_t mark = KN_STARTS_WITH(bytes, size, "\xEF\xBB\xBF") ? 3 : 0;
    return check(input, bytes, size, (const char *)bytes + mark, error);
}

kn_status kn_foreign_refuse_unknown(const kn_input *input, kn_error *error) {
    char start[3 * SHOWN_BYTES + 1] = "";
    for (size_t i = 0; i < KN_MIN(input->head_size, SHOWN_BYTES); i++)
        snprintf(start + 3 * i, sizeof start - 3 * i, " %02x", input->head[i]);
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: is not an IDX file, nor any other kind that is read here (%s with the "
                   "bytes%s)%s",
                   input->file.name, input->gunzip ? "unzipped, it starts" : "it starts", start,
                   input->file.pipe ? KN_RAW_ADVICE : "");
}
