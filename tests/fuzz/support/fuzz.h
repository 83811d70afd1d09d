/* What the fuzz targets share. An input's last byte holds options, and the rest is the content, as
 * it would be once unpacked: the target adds the compression and the checksums. */
#ifndef KN_TESTS_FUZZ_SUPPORT_FUZZ_H
#define KN_TESTS_FUZZ_SUPPORT_FUZZ_H

#include <string.h>

#include "base/arith.h"
#include "kenyon/kenyon.h"
#include "net/wire/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* In an input, marks that neither JSON nor UTF-8 can hold end the parts and the messages. */
#define MESSAGE_END "\xFE\xFD"
#define PART_END "\xFE\xFC"

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
_Noreturn void give_up(const char *what, const char *file, int line);

/* Whether a call succeeded. If it did not, it must have said why; `error` is then zeroed again. */
bool is_accepted(kn_status status, kn_error *error);

/* --- bytes.c --- */

/* Takes the last byte off. */
uint8_t take_options(kn_view *input);

/* Takes off all up to the first `mark`, and the mark. */
kn_view take_until(kn_view *input, const char *mark);

void add_little(kn_bytes *bytes, uint64_t number, size_t size);

/* `window_bits` as in zlib's deflateInit2: -15 for no wrapping, 15 for zlib's, 31 for gzip's. */
void add_deflated(kn_bytes *bytes, kn_view content, int window_bits);

static inline kn_view view_of(const kn_bytes *bytes) {
    return (kn_view){bytes->data, bytes->size};
}

/* A file in memory or a full pipe, which lasts until it is closed. */
typedef struct held_file {
    int descriptor;
    char path[32];
} held_file;

held_file hold_file(kn_view content);
held_file hold_pipe(kn_view content);

/* --- folder.c --- */

/* Makes a new temporary folder the working one, and writes the content's files there. Each is a
 * relative path on a line, then its bytes, then MESSAGE_END. */
void enter_folder(kn_view content);
void leave_folder(void);

/* --- sources.c --- */

/* What a source that cannot be read to its end gives in place of a checksum. */
#define REFUSED UINT64_MAX

/* Gives a checksum of the frames and their labels. */
uint64_t read_source(kn_source_part part, const kn_source_settings *settings);

/* Reads the content as a source and as labels: from a file, and as the options say also gzipped or
 * from a pipe. All ways that succeed must give the same frames and labels. */
void try_source(kn_view content, uint8_t options);

/* False if a recording's header asks for large buffers, on which the sanitizer takes seconds. */
bool is_modest(const char *path);

/* --- tiny.c: small networks, so that an input takes little time --- */

enum { TINY_SIDE = 8, TINY_PIXELS = TINY_SIDE * TINY_SIDE, TINY_FRAMES = 6 };

const uint8_t *tiny_frames(void);

/* The same new model at each call. */
kn_model *tiny_model(kn_net cell_kind, kn_net rule);

/* The same with a detector, which takes every mark that the finder cuts out for a 7. */
kn_model *tiny_detecting_model(void);

/* "a" and "b", the left and the right half of a picture of 48x40. */
kn_fields *tiny_fields(void);

kn_pipeline_settings tiny_pipeline(kn_mode mode);

/* Sends TINY_FRAMES frames, and rewards them if the pipeline learns. `answers` may be NULL. */
void run_tiny(kn_pipeline *pipeline, const uint8_t *frames, uint32_t *answers);

/* --- messages.c --- */

/* Sends the input's next message. If `packs`, a payload is compressed when its header says so. */
void send_next_message(void *socket, kn_view *input, bool packs);

#endif
