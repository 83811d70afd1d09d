/* The settings that define a network. They are fixed when a model is created. */
#ifndef KENYON_NETWORK_H
#define KENYON_NETWORK_H

#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MIN_SIDE 8
#define KN_MAX_SIDE 64
#define KN_MAX_INPUTS 8192 /* width * height * levels, without edge planes */
#define KN_MAX_CELLS 524288
#define KN_EDGE_PLANES 8 /* with `edges`, this many of the levels are edge planes */

/* A network preset. The first two values also name a kind of cell and a learning rule. */
typedef enum kn_net { KN_NET_LOCAL, KN_NET_PAPER, KN_NET_EDGE } kn_net;

/* kn_network_setting() gives each field's meaning and limits. */
typedef struct kn_network {
    size_t size;
    uint64_t seed;
    uint32_t cell_kind, rule; /* kn_net */
    uint32_t width, height;
    uint32_t cells, sample;
    uint32_t deskew, levels, threshold;
    uint32_t window, on, off, shifts; /* local cells */
    uint32_t clip, average;           /* local rule */
    uint32_t beta, start_weight;      /* paper rule */
    double margin;                    /* local rule */
    double connectivity, firing;      /* paper cells */
    double p_plus, p_minus, guard;    /* paper rule */
    uint32_t edges;
    uint32_t early_cells; /* included in `cells` */
    double early_lead, confidence_lead;
    uint32_t floored_classes, reserved;
} kn_network;

/* Pass sizeof *network as `size`: a later library then knows which fields the caller has. */
KN_API void kn_network_defaults(kn_network *network, size_t size, kn_net net);

/* Checks every limit, and the settings against each other. */
KN_API kn_status kn_network_check(const kn_network *network, kn_error *error);

typedef struct kn_setting {
    const char *name; /* such as "p-plus" */
    const char *help;
    const char *limits; /* such as "0 to 1" */
} kn_setting;

/* Lists the settings: NULL past the last. */
KN_API const kn_setting *kn_network_setting(size_t index);

/* Reads or writes one setting as text, whatever the locale. */
KN_API kn_status kn_network_set(kn_network *network, const char *name, const char *text,
                                kn_error *error);
KN_API kn_status kn_network_get(const kn_network *network, const char *name, char *text,
                                size_t capacity, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
