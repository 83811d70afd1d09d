#include "producers/source/foreign.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"

#define SHOWN_BYTES 4
#define PEEKED_BYTES 512

#define AT(place, bytes) .offset = (place), .magic = (bytes), .size = sizeof(bytes) - 1
#define TEXT(format) .pattern = " " format "%n"

#define AS_ARRAY "; save its arrays as .npy or CSV"
#define AS_TABLE "; save it as CSV"
#define UNPACK "; unpack it first"
#define FAILED ", so its download probably failed"
#define WEB_PAGE "a web page" FAILED
#define SERVER_ERROR "a server's error message" FAILED
#define JSON "JSON or a printed list" AS_TABLE
#define PICKLE "a Python pickle, which is never read" AS_ARRAY

/* The first that fits names the file. */
static const struct signature {
    const char *advice;
    size_t offset;
    const char *magic;
    size_t size;
    const char *member;  /* text that must stand near the start too */
    const char *pattern; /* for text, in place of `magic`: as for scanf, in lower case */
    bool is_whole;       /* nothing follows the pattern */
} signatures[] = {
    {"a PDF document", AT(0, "%PDF")},
    {"an Office document" AS_TABLE, AT(0, "\xD0\xCF\x11\xE0")},
    {"a model, not a source of frames", AT(0, "KENYONMB")},

    /* One layer of gzip has been undone by now. */
    {"compressed with gzip twice; unpack it once with gunzip", AT(0, "\x1F\x8B\x08")},
    {"compressed with bzip2" UNPACK, AT(4, "1AY&SY")},
    {"compressed with xz" UNPACK, AT(0, "\xFD\x37zXZ")},
    {"compressed with lzma" UNPACK, AT(0, "\x5D\0\0")},
    {"compressed with zstd" UNPACK, AT(0, "\x28\xB5\x2F\xFD")},
    {"compressed with compress (.Z)" UNPACK, AT(0, "\x1F\x9D\x90")},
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
    {PICKLE, AT(0, "}q\0")},
    {PICKLE, AT(0, "]q\0")},
    {PICKLE, AT(0, "(]q\0")},
    {PICKLE, TEXT("(%*[(dl]p%*[01]")},
    {PICKLE, TEXT("cnumpy.")},
    {PICKLE, TEXT("ccopy_reg")},

    {WEB_PAGE, TEXT("<!doctype html")},
    {WEB_PAGE, TEXT("<html")},
    {WEB_PAGE, TEXT("<head>")},
    {WEB_PAGE, TEXT("<body")},
    {WEB_PAGE, TEXT("<title>")},
    {WEB_PAGE, TEXT("<meta")},
    {WEB_PAGE, TEXT("<script")},
    {WEB_PAGE, TEXT("<h1>")},
    {WEB_PAGE, TEXT("<!--")},
    {WEB_PAGE, TEXT("<?xml%*[^>]> <!doctype html")},
    {"an XML document, such as a server sends when a download fails", TEXT("<?xml")},
    {SERVER_ERROR, TEXT("404%*[: ]not found")},
    {SERVER_ERROR, TEXT("not found "), .is_whole = true},
    {SERVER_ERROR, TEXT("entry not found "), .is_whole = true},
    {"a Git LFS pointer; fetch the file itself with git lfs pull", TEXT("version https://git-lfs")},
    {"in LIBSVM's sparse format" AS_TABLE ", with a column for every pixel",
     TEXT("%*[-+0-9.]%*[ \t]%*[0-9qid]:%*[-+0-9.e]%*[ \t]%*[0-9]:")},
    {JSON, TEXT("{ \"")},
    {JSON, TEXT("[ {")},
    {JSON, TEXT("[ [")},
    {JSON, TEXT("[ %*[0-9.]%*[, ]")},
    {JSON, TEXT("[ \"%*[^\"]\",")},
};

static bool has_pattern(const struct signature *kind, const char *text) {
    int length = 0;
    return kind->pattern && sscanf(text, kind->pattern, &length) != EOF && length &&
           !(kind->is_whole && text[length]);
}

static bool has_magic(const struct signature *kind, const uint8_t *bytes, size_t size) {
    return kind->magic && kind->offset + kind->size <= size &&
           memcmp(bytes + kind->offset, kind->magic, kind->size) == 0 &&
           (!kind->member || memmem(bytes, size, kind->member, strlen(kind->member)));
}

static kn_status check(const kn_input *input, const uint8_t *bytes, size_t size, const char *text,
                       kn_error *error) {
    for (const struct signature *kind = signatures; kind < signatures + KN_COUNT(signatures);
         kind++)
        if (has_magic(kind, bytes, size) || has_pattern(kind, text))
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: is %s", input->file.name, kind->advice);
    return KN_OK;
}

kn_status kn_foreign_check_pdf(const kn_input *input, kn_error *error) {
    if (!KN_STARTS_WITH(input->head, input->head_size, "%PDF"))
        return KN_OK;
    /* Within single quotes, a shell takes all but a single quote as it stands. */
    char word[sizeof error->message / 2], *end = word;
    const char *name = input->file.pipe || input->file.inherited ? "" : input->file.name;
    for (; *name && end < word + sizeof word - sizeof "'\\''"; name++)
        end = *name == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, name, 1);
    *end = '\0';
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: is a PDF document; make a folder of its pages, and read that: mkdir pages "
                   "&& pdftoppm -r 200 -png -- '%s' pages/page",
                   input->file.name, *word && !*name ? word : "FILE.pdf");
}

kn_status kn_foreign_check_head(const kn_input *input, kn_error *error) {
    KN_TRY(kn_foreign_check_pdf(input, error));
    return check(input, input->head, input->head_size, "", error);
}

kn_status kn_foreign_check(kn_input *input, kn_error *error) {
    uint8_t bytes[PEEKED_BYTES];
    char text[PEEKED_BYTES + 1] = "";
    size_t size = kn_input_peek(input, bytes, sizeof bytes);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)tolower(bytes[i]);
    const char *start = text + (KN_STARTS_WITH(bytes, size, "\xEF\xBB\xBF") ? 3 : 0);
    while (*start == '#' && strchr(start, '\n'))
        start = strchr(start, '\n') + 1;
    return check(input, bytes, size, start, error);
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
