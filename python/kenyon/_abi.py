"""The part of include/kenyon/ that the package uses, under its C names.

tests/python/test_python_abi.py compiles all of this against the headers.
"""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

KN_OK, KN_AGAIN, KN_ENDED, KN_ERR_ARGUMENT, KN_ERR_LIMIT, KN_ERR_MEMORY = range(6)
KN_ERR_SYSTEM, KN_ERR_FORMAT, KN_ERR_UNAVAILABLE, KN_ERR_DEVICE, KN_ERR_DEADLINE = range(6, 11)
KN_ERR_CONFLICT = 11
KN_NET_LOCAL, KN_NET_PAPER, KN_NET_EDGE = range(3)
KN_NONE, KN_RIGHT, KN_WRONG, KN_LABEL = range(4)
KN_JOINED, KN_AMENDS = 0x100, 0x200
KN_GUARD_WARNS, KN_GUARD_ACTS, KN_GUARD_OFF = range(3)
KN_LEARNED, KN_DUPLICATE, KN_EXPIRED, KN_UNKNOWN = range(4)
KN_SHUFFLE_NEVER, KN_SHUFFLE_SORTED, KN_SHUFFLE_ALWAYS = range(3)
KN_NORMALISE_NEVER, KN_NORMALISE_OTHER_SIZES, KN_NORMALISE_ALWAYS = range(3)
KN_COLUMN_AUTO, KN_COLUMN_FIRST, KN_COLUMN_LAST = range(3)
KN_NOTICE_CHOICE = 0
KN_TLS_WARN, KN_TLS_VERIFY, KN_TLS_NO_VERIFY = range(3)
KN_INK_AUTO, KN_INK_LIGHT, KN_INK_DARK = range(3)
KN_TRANSPOSE_WARN, KN_TRANSPOSE_YES, KN_TRANSPOSE_NO = range(3)
KN_SPELL_KEYWORD = 1
KN_MODE_READING, KN_MODE_EXACT, KN_MODE_LIVE = range(3)
KN_EVENT_ANSWERS, KN_EVENT_OUTCOMES, KN_EVENT_DELIVERY, KN_EVENT_ENDED, KN_EVENT_LOST = range(5)
KN_FRAMING_AUTO, KN_FRAMING_LABELLED, KN_FRAMING_SINGLE = 0, 1, 4
KN_NO_LABEL = -1
KN_MAX_CLASSES = 256
KN_MAX_NAME = 63
KN_MAX_SIDE = 64
KN_MAX_CARDS = 1024
KN_MAX_RECORDS = 65536
KN_MAX_CHECKPOINTS = 1000
KN_ID_SIZE = 40
KN_UNCOUNTED = 2**64 - 2
KN_DEFAULT_ENDPOINT = "tcp://127.0.0.1:5555"

kn_notice_hook = CFUNCTYPE(None, c_void_p, c_int, c_char_p)


def _all(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class kn_error(Structure):
    _fields_ = (("status", c_int), ("message", c_char * 1020))


class kn_network(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("seed", c_uint64),
        *_all(c_uint32, "cell_kind rule width height cells sample deskew levels threshold"),
        *_all(c_uint32, "window on off shifts clip average beta start_weight"),
        *_all(c_double, "margin connectivity firing p_plus p_minus guard"),
        *_all(c_uint32, "edges early_cells"),
        *_all(c_double, "early_lead confidence_lead"),
        *_all(c_uint32, "floored_classes reserved"),
    )


class kn_pipeline_settings(Structure):
    _fields_ = (
        ("size", c_size_t),
        *_all(c_char_p, "backend schedule link kernels"),
        *_all(c_uint32, "learn lag batch depth threads reward_deadline_ms live keep"),
        ("output", c_char_p),
        *_all(c_uint64, "expected_frames trace no_early"),
        ("workers", c_void_p),
        ("device", c_uint64),
        *_all(c_uint32, "stored_frames in_order explore guard reward_wait_ms default_verdict"),
        ("reward_noise", c_double),
    )


class kn_answer(Structure):
    _fields_ = (*_all(c_uint64, "sequence tag"), ("class_index", c_uint32), ("confidence", c_float))


class kn_reward(Structure):
    _fields_ = (("sequence", c_uint64), *_all(c_uint32, "verdict class_index"))


class kn_grader(Structure):
    _fields_ = (("threshold", c_double), ("are_costs", c_uint64), ("seen", c_uint64 * 8))


class kn_judge_info(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("verdicts", c_uint64 * 4),
        *_all(c_uint64, "amended doubted is_blocked"),
    )


class kn_frame_run(Structure):
    _fields_ = (
        *_all(c_size_t, "size count"),
        *_all(c_void_p, "frames answers classes"),
        ("teach", c_uint64),
        *_all(c_size_t, "submitted answered"),
        ("on_device", c_uint64),
        *_all(c_void_p, "stream hints"),
    )


class kn_picture(Structure):
    _fields_ = (
        ("pixels", c_void_p),
        *_all(c_uint32, "width height"),
        ("max_pixels", c_uint64),
        ("capacity", c_size_t),
    )


class kn_ndarray(Structure):
    _fields_ = (
        ("elements", c_void_p),
        ("dtype", c_char_p),
        ("rank", c_size_t),
        *_all(c_void_p, "shape strides"),
    )


class kn_array_settings(Structure):
    _fields_ = (
        ("size", c_size_t),
        *_all(c_double, "value_low value_high"),
        *_all(c_uint32, "ink transpose bgr spelling width height threshold model_ink"),
        ("workers", c_void_p),
    )


class kn_array_report(Structure):
    _fields_ = (("count", c_size_t), ("frames", c_void_p), ("warning", c_char_p))


class kn_grey(Structure):
    _fields_ = (("pixels", c_void_p), *_all(c_uint32, "width height"), ("stride", c_size_t))


class kn_box(Structure):
    _fields_ = _all(c_uint32, "x y width height row")


class kn_found(Structure):
    _fields_ = (("count", c_size_t), *_all(c_void_p, "frames boxes"))


class kn_hint(Structure):
    _fields_ = (("confidence", c_float), ("flags", c_uint16), *_all(c_uint8, "digit turn"))


class kn_search_settings(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("detector", c_void_p),
        ("pattern", c_char_p),
        *_all(c_uint32, "framing keep_upright knows_symbols turn"),
        ("fields", c_void_p),
    )


class kn_search_result(Structure):
    _fields_ = (
        ("found", kn_found),
        ("hints", c_void_p),
        *_all(c_uint64, "is_one_digit is_unmatched"),
    )


class kn_answered_digit(Structure):
    _fields_ = (("name", c_char_p), ("hint", kn_hint), ("box", kn_box), ("confidence", c_float))


class kn_reading(Structure):
    _fields_ = (
        *_all(c_size_t, "first end"),
        *_all(c_char_p, "text value"),
        ("box", kn_box),
        ("confidence", c_float),
    )


class kn_alignment(Structure):
    _fields_ = (
        ("count", c_size_t),
        *_all(c_void_p, "boxes digits"),
        ("lesson_count", c_size_t),
        ("lessons", c_void_p),
    )


class kn_source_part(Structure):
    _fields_ = _all(c_char_p, "name labels")


class kn_origin(Structure):
    _fields_ = (
        ("index", c_uint64),
        ("part", c_uint32),
        ("label", c_int32),
        ("picture", c_uint64),
        *_all(c_uint16, "x y width height row place digits flags"),
        *_all(c_uint64, "track reserved"),
    )


class kn_source_settings(Structure):
    _fields_ = (
        ("size", c_size_t),
        *_all(c_uint64, "seed sequence skip limit"),
        *_all(c_uint32, "passes shuffle width height normalise augment training label_column"),
        ("array", c_char_p),
        *_all(c_uint32, "raw_width raw_height"),
        ("raw_format", c_char_p),
        *_all(c_uint32, "pace reconnect_ms"),
        ("on_notice", kn_notice_hook),
        *_all(c_void_p, "on_picture on_frames context"),
        *_all(c_uint32, "camera_width camera_height"),
        *_all(c_char_p, "camera_format camera_rate tls_ca"),
        *_all(c_uint32, "tls_check reserved"),
        *_all(c_double, "value_low value_high"),
        *_all(c_uint32, "ink transpose threshold model_ink"),
        *_all(c_void_p, "workers detector"),
        ("pattern", c_char_p),
        *_all(c_uint32, "knows_symbols aligns_readings"),
        ("fields", c_void_p),
        ("pages", c_uint64),
    )


class kn_source_info(Structure):
    _fields_ = (
        ("frames", c_uint64),
        *_all(c_uint32, "width height labels labelled sorted shuffled has_pictures live"),
        *_all(c_uint64, "pictures dropped skipped reconnections has_readings readings unaligned"),
    )


class kn_client_settings(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("endpoint", c_char_p),
        ("server", c_void_p),
        *_all(c_char_p, "key server_key"),
        *_all(c_uint32, "raw lz4"),
        ("silence_ms", c_uint64),
        ("name", c_char_p),
        ("unsure_below", c_double),
    )


class kn_server_info(Structure):
    _fields_ = (*_all(c_uint64, "run sequence"), *_all(c_uint32, "mode lag ink reserved"))


class kn_event(Structure):
    _fields_ = (
        *_all(c_uint32, "kind classes"),
        ("class_names", POINTER(c_char_p)),
        ("count", c_size_t),
        *_all(c_void_p, "answers outcomes pictures"),
        ("warning", c_char_p),
    )


_status, _at, _text, _size, _u32, _u64 = c_int, c_void_p, c_char_p, c_size_t, c_uint32, c_uint64

# Each function's result, and then its parameters.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "kn_version": (_text,),
    "kn_network_defaults": (None, _at, _size, c_int),
    "kn_network_set": (_status, _at, _text, _text, _at),
    "kn_network_check": (_status, _at, _at),
    "kn_model_create": (_status, _at, _at, _size, _at, _u32, _at, _at),
    "kn_model_load": (_status, _text, _at, _at),
    "kn_model_load_builtin": (_status, c_char_p, _at, _at),
    "kn_model_load_bundled": (_status, _at, _at),
    "kn_model_load_bytes": (_status, _at, _size, _at, _at),
    "kn_model_save": (_status, _at, _text, _at),
    "kn_model_save_bytes": (_status, _at, _at, _size, _at, _at),
    "kn_model_max_bytes": (_size, _at),
    "kn_model_free": (None, _at),
    "kn_model_network": (None, _at, _at, _size),
    "kn_model_class_name": (_text, _at, _u32),
    "kn_model_sequence": (_u64, _at),
    "kn_model_hash": (_u64, _at),
    "kn_model_ink": (_status, _at, _at, _at),
    "kn_model_stored_frames": (_u64, _at),
    "kn_model_remove_class": (_status, _at, _text, _at),
    "kn_model_rename_class": (_status, _at, _text, _text, _at),
    "kn_model_strip_frames": (None, _at),
    "kn_model_relearn": (None, _at),
    "kn_checkpoint_keep": (_status, _text, _u32, _at),
    "kn_checkpoint_list": (_status, _text, _at, _at, _at),
    "kn_checkpoint_load": (_status, _text, _at, _at, _at),
    "kn_inspector_open": (_status, _at, _at, _at, _at),
    "kn_inspector_close": (None, _at),
    "kn_inspect": (_status, _at, _at, _size, _at, _at, _at, _at),
    "kn_grade": (_text, _at, _at, _size, _at),
    "kn_pipeline_judge": (_status, _at, _text, _at, _at),
    "kn_pipeline_judge_info": (_status, _at, _u32, _at, _size),
    "kn_pipeline_trust": (_status, _at, _u32, _at),
    "kn_pipeline_warning": (_text, _at),
    "kn_pipeline_give_defaults": (_status, _at, _at),
    "kn_pipeline_snapshot": (_status, _at, _at, _at),
    "kn_pipeline_restore": (_status, _at, _at, _at),
    "kn_pipeline_defaults": (None, _at, _size),
    "kn_pipeline_check": (_status, _at, _at),
    "kn_pipeline_open": (_status, _at, _at, _at, _at),
    "kn_pipeline_close": (None, _at),
    "kn_pipeline_offer": (_status, _at, _at, _size, _at, _at),
    "kn_pipeline_class": (_status, _at, _text, _at, _at),
    "kn_pipeline_class_name": (_text, _at, _u32),
    "kn_pipeline_id": (None, _at, _u64, _text),
    "kn_pipeline_sync": (_status, _at, _at),
    "kn_run_frames": (_status, _at, _at, c_int, _at),
    "kn_workers_open": (_status, _u32, _at, _at),
    "kn_workers_close": (None, _at),
    "kn_device_locate": (_status, _at, _at, _at),
    "kn_device_download": (_status, _at, _at, _size, _at, _at),
    "kn_device_check_frames": (_status, _at, _at, _at, _at, _size, _at),
    "kn_array_defaults": (None, _at, _size),
    "kn_array_to_frames": (_status, _at, _at, _at, _at, _size, _at),
    "kn_array_to_picture": (_status, _at, _at, _at, _at),
    "kn_frames_look_like_table": (_u32, _at, _size, _u32, _u32),
    "kn_picture_decode": (_status, _at, _at, _size, _text, _at),
    "kn_picture_clear": (None, _at),
    "kn_model_detector": (_status, _at, _at, _at, _at),
    "kn_pipeline_detector": (_status, _at, _at, _at),
    "kn_pipeline_teach_detector": (_status, _at, _at, _size, _at),
    "kn_detector_release": (None, _at),
    "kn_search_defaults": (None, _at, _size),
    "kn_search_open": (_status, _u32, _u32, _at, _at),
    "kn_search_close": (None, _at),
    "kn_search_picture": (_status, _at, _at, _at, _at, _at),
    "kn_search_align": (_status, _at, _at, _at, _text, _at, _at, _at),
    "kn_next_reading": (_status, _at, _size, _text, _at, _at),
    "kn_reading_clear": (None, _at),
    "kn_source_defaults": (None, _at, _size),
    "kn_source_open": (_status, _at, _size, _at, _at, _at),
    "kn_source_close": (None, _at),
    "kn_source_describe": (None, _at, _at, _size),
    "kn_source_origin_name": (_text, _at, _at),
    "kn_source_label_name": (_text, _at, _u32),
    "kn_source_sample": (_status, _at, _at, _size, _at, _at),
    "kn_source_read": (_status, _at, _at, _at, _size, _at, _at),
    "kn_source_interrupt": (None, _at),
    "kn_client_defaults": (None, _at, _size),
    "kn_client_open": (_status, _at, _at, _at),
    "kn_client_close": (None, _at),
    "kn_client_interrupt": (None, _at),
    "kn_client_connect": (_status, _at, c_int, _at),
    "kn_client_describe": (None, _at, _at, _size),
    "kn_client_network": (None, _at, _at, _size),
    "kn_client_send": (_status, _at, _at, _at, _size, _at),
    "kn_client_reward": (_status, _at, _at, _size, _at, _u32, _at),
    "kn_client_judge": (_status, _at, _u32, _u32, _at),
    "kn_client_receive": (_status, _at, _at, _size, c_int, _at),
    "kn_client_request": (_status, _at, _text, _at, _size, _at, c_int, _at),
}
