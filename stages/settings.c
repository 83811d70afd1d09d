/* The table of a network's settings, which serves limits, text and the model file. */
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sized.h"
#include "stages/network.h"

typedef enum value_type { WHOLE, SEED, REAL, CHOICE } value_type;

typedef struct field {
    kn_setting text;
    size_t offset;
    value_type type;
    double low, high;
    const char *(*name_of)(uint64_t choice);
} field;

#define TEXT(value) #value
#define RANGE(name, member, type, low, high, help)                                                 \
    {                                                                                              \
        {name, help, TEXT(low) " to " TEXT(high)}, offsetof(kn_network, member), type, low, high,  \
            NULL                                                                                   \
    }
#define ONE_OF(name, member, count, limits, help)                                                  \
    { {name, help, limits}, offsetof(kn_network, member), CHOICE, 0, (count)-1, member##_name }

static const char *cell_kind_name(uint64_t choice) {
    return kn_cell_kinds[choice]->name;
}

static const char *rule_name(uint64_t choice) {
    return kn_rules[choice]->name;
}

/* Model files hold the values in this order: new settings go at the end. */
static const field fields[] = {
    {{"seed", "the seed for all random numbers", "0 to 18446744073709551615"},
     offsetof(kn_network, seed),
     SEED,
     0,
     0x1p64,
     NULL},
    ONE_OF("cell-kind", cell_kind, KN_CELL_KINDS, "local or paper", "the kind of Kenyon cell"),
    ONE_OF("rule", rule, KN_RULES, "local or paper", "the learning rule"),
    RANGE("width", width, WHOLE, KN_MIN_SIDE, KN_MAX_SIDE, "a frame's width in pixels"),
    RANGE("height", height, WHOLE, KN_MIN_SIDE, KN_MAX_SIDE, "a frame's height in pixels"),
    RANGE("cells", cells, WHOLE, 1, KN_MAX_CELLS,
          "the number of Kenyon cells, the wide hidden layer"),
    RANGE("sample", sample, WHOLE, 1, 16384, "how many frames a new model's cells are built from"),
    RANGE("deskew", deskew, WHOLE, 0, 1, "1 centres each digit and removes its slant"),
    RANGE("levels", levels, WHOLE, 1, 16,
          "input planes: up to 8 grey levels, plus the 8 edge planes with --edges"),
    RANGE("threshold", threshold, WHOLE, 0, 254,
          "a pixel over this value is on; with several grey levels, the middle one"),
    RANGE("window", window, WHOLE, 6, KN_MAX_SIDE, "local cells: the side of a cell's window"),
    RANGE("on", on, WHOLE, 1, 16, "local cells: pixels that must be on"),
    RANGE("off", off, WHOLE, 1, 16, "local cells: pixels that must be off"),
    RANGE("shifts", shifts, WHOLE, 1, 5, "local cells: shifts tried along each axis; odd"),
    RANGE("clip", clip, WHOLE, 1, 1023,
          "local rule: the weights are clipped to this every 1024 frames"),
    RANGE("average", average, WHOLE, 0, 10,
          "local rule: inference uses the weights averaged over 2^this * 1024 frames"),
    RANGE("margin", margin, REAL, 0, 64,
          "local rule: the score margin, per active cell, beyond which nothing is learned"),
    RANGE("connectivity", connectivity, REAL, 0.001, 0.5,
          "paper cells: p_c, the probability that a cell links to an input"),
    RANGE("firing", firing, REAL, 0.001, 0.5,
          "paper cells: the fraction of frames for which a cell fires"),
    RANGE("beta", beta, WHOLE, 1, 1000, "paper rule: outputs sum tanh(weight / beta)"),
    RANGE("start-weight", start_weight, WHOLE, 0, 5000, "paper rule: w0, the initial weight"),
    RANGE("p-plus", p_plus, REAL, 0, 1,
          "paper rule: the probability of updating an active cell's weight"),
    RANGE("p-minus", p_minus, REAL, 0, 1,
          "paper rule: the probability of lowering an inactive cell's weight"),
    RANGE("guard", guard, REAL, 1, 16,
          "paper rule: k; a right answer that scores over k times the runner-up is not reinforced"),
    RANGE("edges", edges, WHOLE, 0, 100,
          "edge planes: the gradient threshold, in percent of the frame's strongest; 0 turns them "
          "off"),
    RANGE("early-cells", early_cells, WHOLE, 0, KN_MAX_CELLS,
          "how many of the cells form the early-exit classifier; a multiple of 512"),
    RANGE("early-lead", early_lead, REAL, 0.01, 4096,
          "the score lead, per active early cell, that makes an early answer final"),
    RANGE("confidence-lead", confidence_lead, REAL, 0.01, 4096,
          "local rule: the score lead, per active cell, that gives a confidence of 0.992"),
    RANGE("floored-classes", floored_classes, WHOLE, 0, 256,
          "how many of the first classes must also outscore 0, which stands for 'nothing here'"),
};

const kn_setting *kn_network_setting(size_t index) {
    return index < KN_COUNT(fields) ? &fields[index].text : NULL;
}

static bool is_wide(const field *setting) {
    return setting->type == SEED || setting->type == REAL;
}

uint64_t kn_setting_bits(const kn_network *network, size_t index) {
    const char *member = (const char *)network + fields[index].offset;
    uint64_t wide;
    if (!is_wide(&fields[index]))
        return *(const uint32_t *)member;
    memcpy(&wide, member, sizeof wide);
    return wide;
}

void kn_setting_from_bits(kn_network *network, size_t index, uint64_t bits) {
    char *member = (char *)network + fields[index].offset;
    if (is_wide(&fields[index]))
        memcpy(member, &bits, sizeof bits);
    else
        *(uint32_t *)member = (uint32_t)KN_MIN(bits, UINT32_MAX);
}

static double as_number(const field *setting, uint64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    return setting->type == REAL ? real : (double)bits;
}

static bool is_within_limits(const field *setting, uint64_t bits) {
    double value = as_number(setting, bits);
    return value >= setting->low && value <= setting->high;
}

/* Release 0.1's struct ends before `edges`, and its programs hand a model's settings to a packer.
 * So for them `edges` rides in the upper bits of cell_kind. */
enum { CELL_KIND_BITS = 8, CELL_KIND_MASK = (1 << CELL_KIND_BITS) - 1 };

static bool lacks_edges(size_t size) {
    return size <= offsetof(kn_network, edges);
}

void kn_network_give(kn_network *theirs, size_t size, const kn_network *ours) {
    kn_network given = *ours;
    if (lacks_edges(size))
        given.cell_kind |= given.edges << CELL_KIND_BITS;
    kn_settings_give(theirs, size, &given, sizeof given);
}

static kn_status check_early_cells(const kn_network *network, kn_error *error) {
    if (network->early_cells % KN_CELL_TILE || network->early_cells >= network->cells)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "early-cells must be a multiple of %d and fewer than the %u cells, not %u",
                       KN_CELL_TILE, network->cells, network->early_cells);
    if (network->early_cells &&
        (network->cell_kind != KN_CELLS_LOCAL || network->rule != KN_RULE_LOCAL))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "early-cells need cell-kind local and rule local");
    return KN_OK;
}

kn_status kn_network_take(kn_network *ours, const kn_network *theirs, kn_error *error) {
    kn_network_defaults(ours, sizeof *ours, KN_NET_LOCAL);
    KN_TRY(kn_settings_take(ours, sizeof *ours, theirs, error));
    if (theirs && lacks_edges(theirs->size)) {
        ours->edges = ours->cell_kind >> CELL_KIND_BITS;
        ours->cell_kind &= CELL_KIND_MASK;
    }
    for (size_t i = 0; i < KN_COUNT(fields); i++)
        if (!is_within_limits(&fields[i], kn_setting_bits(ours, i)))
            return KN_FAIL(error, KN_ERR_LIMIT, "%s must be %s, not %g", fields[i].text.name,
                           fields[i].text.limits, as_number(&fields[i], kn_setting_bits(ours, i)));
    if (ours->shifts % 2 == 0)
        return KN_FAIL(error, KN_ERR_LIMIT, "shifts must be 1, 3 or 5, not %u", ours->shifts);
    KN_TRY(kn_plane_kinds[kn_planes_for(ours)]->check(ours, error));
    KN_TRY(check_early_cells(ours, error));
    uint32_t inputs = ours->width * ours->height * ours->levels;
    const kn_cell_kind *kind = kn_cell_kinds[ours->cell_kind];
    return kind->check ? kind->check(ours, inputs, error) : KN_OK;
}

kn_status kn_network_check(const kn_network *network, kn_error *error) {
    kn_network ours;
    return kn_network_take(&ours, network, error);
}

static kn_status find_field(const kn_network *network, const char *name, size_t *index,
                            kn_error *error) {
    for (*index = 0; *index < KN_COUNT(fields); ++*index)
        if (strcmp(fields[*index].text.name, name) == 0 && fields[*index].offset < network->size)
            return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT, "no setting is named '%s'", name);
}

static bool parse_choice(const field *setting, const char *text, uint64_t *choice) {
    for (*choice = 0; is_within_limits(setting, *choice); ++*choice)
        if (strcmp(text, setting->name_of(*choice)) == 0)
            return true;
    return false;
}

static bool parse_value(const field *setting, const char *text, uint64_t *bits) {
    if (setting->type == CHOICE)
        return parse_choice(setting, text, bits);
    if (strspn(text, "0123456789.") == 0)
        return false;
    char *end;
    errno = 0;
    if (setting->type == REAL) {
        double real = strtod(text, &end);
        memcpy(bits, &real, sizeof real);
    } else {
        *bits = strtoull(text, &end, 10);
    }
    return errno == 0 && *end == '\0';
}

/* The host program's locale may write reals with a comma. Returns what leave_c_locale needs. */
static locale_t enter_c_locale(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static void leave_c_locale(locale_t before) {
    if (before)
        freelocale(uselocale(before));
}

kn_status kn_network_set(kn_network *network, const char *name, const char *text, kn_error *error) {
    size_t index;
    uint64_t bits;
    KN_TRY(find_field(network, name, &index, error));
    locale_t before = enter_c_locale();
    bool parsed = parse_value(&fields[index], text, &bits);
    leave_c_locale(before);
    if (!parsed || !is_within_limits(&fields[index], bits))
        return KN_FAIL(error, parsed ? KN_ERR_LIMIT : KN_ERR_ARGUMENT, "%s must be %s%s, not '%s'",
                       name, fields[index].type == WHOLE ? "a whole number from " : "",
                       fields[index].text.limits, text);
    kn_setting_from_bits(network, index, bits);
    return KN_OK;
}

kn_status kn_network_get(const kn_network *network, const char *name, char *text, size_t capacity,
                         kn_error *error) {
    size_t index;
    KN_TRY(find_field(network, name, &index, error));
    uint64_t bits = kn_setting_bits(network, index);
    if (fields[index].type == CHOICE && lacks_edges(network->size))
        bits &= CELL_KIND_MASK;
    int length;
    locale_t before = enter_c_locale();
    if (fields[index].type == REAL)
        length = snprintf(text, capacity, "%.15g", as_number(&fields[index], bits));
    else if (fields[index].type == CHOICE && is_within_limits(&fields[index], bits))
        length = snprintf(text, capacity, "%s", fields[index].name_of(bits));
    else
        length = snprintf(text, capacity, "%" PRIu64, bits);
    leave_c_locale(before);
    if ((size_t)length >= capacity)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the value of %s needs %d bytes", name, length + 1);
    return KN_OK;
}
