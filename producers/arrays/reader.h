/* The rules of arrays, for a file of frames. */
#ifndef KN_PRODUCERS_ARRAYS_READER_H
#define KN_PRODUCERS_ARRAYS_READER_H

#include "kenyon/array.h"
#include "producers/source/reader.h"

/* A source's settings as an array's, checked. */
kn_status kn_array_settings_of_source(const kn_source_settings *source, kn_array_settings *settings,
                                      kn_error *error);

/* Replaces `*reader` by one that owns it, converts its frames in place, and warns of odd ones. */
kn_status kn_reader_convert(kn_context *context, kn_reader **reader, bool is_normalised,
                            kn_error *error);

/* For a reader of pictures, on which the settings of arrays have no effect. */
kn_status kn_warn_of_unused_settings(kn_context *context, const kn_reader *reader, kn_error *error);

#endif
