/* A model's file: a header, the packed body, and a CRC-32 of both. */
#include "pipeline/model/format.h"

#include <errno.h>
#include <inttypes.h>
#include <lz4.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/error.h"
#include "base/replace.h"
#include "base/save_guard.h"
#include "base/set_aside.h"

#define MAGIC "KENYONMB"

/* The most cells with the most classes come to 1.4 GB. LZ4 unpacks to at most 255 times, and
 * deflate to 1,032. */
enum { LARGEST_BODY = 1500000000, LZ4_BEST_RATIO = 255, DEFLATE_BEST_RATIO = 1032 };

/* One LZ4 block; or one zlib stream of every fourth byte from the first, then every fourth from the
 * second, and so on, which brings the like bytes of numbers together. */
enum { PACKED_LZ4, PACKED_PLANES, PACKINGS };
enum { PLANES = 4 };

typedef struct header {
    char magic[8];
    uint32_t format, packing;
    uint32_t body_bytes, packed_bytes;
} header;

static uint32_t checksum(const header *head, const uint8_t *packed) {
    uLong crc = crc32(0, (const Bytef *)head, sizeof *head);
    return (uint32_t)crc32(crc, packed, head->packed_bytes);
}

/* More than either packing needs. */
static uint32_t packed_bound(uint32_t body_bytes) {
    return (uint32_t)LZ4_compressBound((int)body_bytes);
}

static void move_planes(uint8_t *body, uint8_t *planes, size_t size, bool to_planes) {
    for (size_t plane = 0; plane < PLANES; plane++)
        for (size_t at = plane; at < size; at += PLANES, planes++)
            if (to_planes)
                *planes = body[at];
            else
                body[at] = *planes;
}

/* Returns the packed size, or 0 for want of memory. */
static uint32_t pack_body(const header *head, uint8_t *body, uint8_t *packed) {
    uLongf room = packed_bound(head->body_bytes);
    if (head->packing == PACKED_LZ4)
        return (uint32_t)LZ4_compress_default((const char *)body, (char *)packed,
                                              (int)head->body_bytes, (int)room);
    uint8_t *planes = malloc(head->body_bytes);
    if (!planes)
        return 0;
    move_planes(body, planes, head->body_bytes, true);
    int code = compress2(packed, &room, planes, head->body_bytes, Z_DEFAULT_COMPRESSION);
    free(planes);
    return code == Z_OK ? (uint32_t)room : 0;
}

/* Puts the header and the checksum around the packed body, and returns the file's size. */
static size_t wrap(const header *head, uint8_t *file) {
    uint32_t crc = checksum(head, file + sizeof *head);
    memcpy(file, head, sizeof *head);
    memcpy(file + sizeof *head + head->packed_bytes, &crc, sizeof crc);
    return sizeof *head + head->packed_bytes + sizeof crc;
}

size_t kn_model_max_bytes(const kn_model *model) {
    return sizeof(header) + packed_bound((uint32_t)kn_model_encode(model, NULL)) + sizeof(uint32_t);
}

/* Returns the file's size, or 0 for want of memory. */
static size_t fill_file(const kn_model *model, uint32_t packing, uint8_t *file) {
    header head = {.format = kn_model_format(model),
                   .packing = packing,
                   .body_bytes = (uint32_t)kn_model_encode(model, NULL)};
    memcpy(head.magic, MAGIC, sizeof head.magic);
    uint8_t *body = malloc(head.body_bytes);
    if (!body)
        return 0;
    kn_model_encode(model, body);
    head.packed_bytes = pack_body(&head, body, file + sizeof head);
    free(body);
    return head.packed_bytes ? wrap(&head, file) : 0;
}

static kn_status save(const kn_model *model, const char *path, uint32_t packing, kn_error *error) {
    uint8_t *file = malloc(kn_model_max_bytes(model));
    size_t size = file ? fill_file(model, packing, file) : 0;
    kn_status status =
        size ? kn_save_guard_write(model->save_guard, path, file, size, error)
             : KN_FAIL(error, KN_ERR_MEMORY, "%s: out of memory for saving the model", path);
    free(file);
    return status;
}

kn_status kn_model_save_bytes(const kn_model *model, void *bytes, size_t capacity, size_t *size,
                              kn_error *error) {
    size_t needed = kn_model_max_bytes(model);
    *size = 0;
    if (capacity < needed)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "saving the model needs room for %zu bytes, not %zu",
                       needed, capacity);
    *size = fill_file(model, PACKED_LZ4, bytes);
    return *size ? KN_OK : KN_FAIL_MEMORY(error, "saving the model");
}

kn_status kn_model_save(const kn_model *model, const char *path, kn_error *error) {
    return save(model, path, PACKED_LZ4, error);
}

kn_status kn_model_save_small(const kn_model *model, const char *path, kn_error *error) {
    return save(model, path, PACKED_PLANES, error);
}

kn_status kn_model_claim(kn_model *model, const char *path, kn_error *error) {
    return kn_save_guard_claim(model->save_guard, path, error);
}

kn_status kn_model_check_path(const char *path, kn_error *error) {
    return kn_replace_check(path, error);
}

static kn_status damaged(const char *path, const char *cause, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: the model is damaged: %s", path, cause);
}

static kn_status read_header(FILE *file, const char *path, header *head, kn_error *error) {
    size_t got = fread(head, 1, sizeof *head, file);
    if (ferror(file))
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot read the model", path);
    if (got == 0)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: not a Kenyon model: the file is empty", path);
    if (memcmp(head->magic, MAGIC, KN_MIN(got, sizeof head->magic)) != 0)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: not a Kenyon model", path);
    if (got >= offsetof(header, packing) && head->format > KN_MODEL_FORMAT)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: the model has format %u, and Kenyon %s reads up to %d: a newer "
                       "version wrote it, or it is damaged",
                       path, head->format, kn_version(), KN_MODEL_FORMAT);
    if (got < sizeof *head)
        return damaged(path, "it is cut off", error);
    if (head->body_bytes > LARGEST_BODY)
        return damaged(path, "it claims more than the 1,500,000,000 bytes of any model", error);
    uint64_t best_ratio = head->packing == PACKED_LZ4 ? LZ4_BEST_RATIO : DEFLATE_BEST_RATIO;
    if (head->format == 0 || head->packing >= PACKINGS || head->body_bytes == 0 ||
        head->body_bytes > head->packed_bytes * best_ratio ||
        head->packed_bytes > packed_bound(head->body_bytes))
        return damaged(path, "its header is invalid", error);
    return KN_OK;
}

static kn_status read_packed(FILE *file, const char *path, const header *head, uint8_t *packed,
                             kn_error *error) {
    uint32_t crc;
    if (fread(packed, 1, head->packed_bytes, file) < head->packed_bytes ||
        fread(&crc, sizeof crc, 1, file) < 1)
        return ferror(file) ? KN_FAIL_SYSTEM(error, errno, "%s: cannot read the model", path)
                            : damaged(path, "it is cut off", error);
    if (crc != checksum(head, packed))
        return damaged(path, "its checksum does not match", error);
    return fgetc(file) == EOF ? KN_OK : damaged(path, "it has trailing bytes", error);
}

/* Gives one of zlib's codes. */
static int unpack_body(const header *head, const uint8_t *packed, uint8_t *body) {
    if (head->packing == PACKED_LZ4) {
        int got = LZ4_decompress_safe((const char *)packed, (char *)body, (int)head->packed_bytes,
                                      (int)head->body_bytes);
        return got == (int)head->body_bytes ? Z_OK : Z_DATA_ERROR;
    }
    uLongf size = head->body_bytes;
    uint8_t *planes = malloc(size);
    int code = planes ? uncompress(planes, &size, packed, head->packed_bytes) : Z_MEM_ERROR;
    if (code == Z_OK && size != head->body_bytes)
        code = Z_DATA_ERROR;
    if (code == Z_OK)
        move_planes(body, planes, size, false);
    free(planes);
    return code;
}

static kn_status unpack(const char *path, const header *head, const uint8_t *packed, uint8_t *body,
                        kn_model **model, kn_error *error) {
    int code = unpack_body(head, packed, body);
    if (code == Z_MEM_ERROR)
        return KN_FAIL(error, KN_ERR_MEMORY, "%s: out of memory for the model", path);
    if (code != Z_OK)
        return damaged(path, "it does not decompress", error);
    kn_error cause;
    kn_status status = kn_model_decode(head->format, body, head->body_bytes, model, &cause);
    if (status == KN_ERR_MEMORY)
        return KN_FAIL(error, status, "%s: %s", path, cause.message);
    return status == KN_OK ? KN_OK : damaged(path, cause.message, error);
}

kn_status kn_model_read(FILE *file, const char *path, kn_model **model, kn_error *error) {
    header head;
    KN_TRY(read_header(file, path, &head, error));
    /* Untouched pages cost nothing, so a header that overclaims takes no memory. */
    uint8_t *packed = malloc(head.packed_bytes), *body = malloc(head.body_bytes);
    kn_status status = packed && body
                           ? read_packed(file, path, &head, packed, error)
                           : KN_FAIL(error, KN_ERR_MEMORY, "%s: out of memory for the model", path);
    if (status == KN_OK)
        status = unpack(path, &head, packed, body, model, error);
    free(packed);
    free(body);
    return status;
}

kn_status kn_model_load(const char *path, kn_model **model, kn_error *error) {
    *model = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot open the model", path);
    kn_status status = kn_model_read(file, path, model, error);
    if (status == KN_OK)
        status = kn_save_guard_note_read((*model)->save_guard, path, fileno(file), error);
    fclose(file);
    if (status != KN_OK) {
        kn_model_free(*model);
        *model = NULL;
    }
    return status;
}

kn_status kn_model_load_bytes(const void *bytes, size_t size, kn_model **model, kn_error *error) {
    *model = NULL;
    if (size == 0)
        return KN_FAIL(error, KN_ERR_FORMAT, "not a Kenyon model: there are no bytes");
    FILE *file = fmemopen((void *)bytes, size, "rb");
    if (!file)
        return KN_FAIL_SYSTEM(error, errno, "cannot read a model from memory");
    kn_status status = kn_model_read(file, "the bytes", model, error);
    fclose(file);
    return status;
}

kn_status kn_model_checksum(const kn_model *model, uint32_t *checksum, kn_error *error) {
    size_t size = kn_model_encode(model, NULL);
    uint8_t *body = malloc(size);
    if (!body)
        return KN_FAIL_MEMORY(error, "a copy of the model");
    kn_model_encode(model, body);
    *checksum = (uint32_t)crc32_z(0, body, size);
    free(body);
    return KN_OK;
}

bool kn_model_is_saved_at(const kn_model *model, const char *path) {
    kn_model *saved = NULL;
    uint32_t ours, theirs;
    bool is_same = kn_has_content(path) && kn_model_load(path, &saved, NULL) == KN_OK &&
                   kn_model_checksum(model, &ours, NULL) == KN_OK &&
                   kn_model_checksum(saved, &theirs, NULL) == KN_OK && ours == theirs;
    kn_model_free(saved);
    return is_same;
}
