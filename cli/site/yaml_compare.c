#include "cli/site/yaml_compare.h"

#include <stddef.h>
#include <string.h>

typedef struct item {
    const yaml_file *file;
    const yaml_node_t *node; /* NULL if it is missing */
} item;

static item child(item parent, int index) {
    return (item){parent.file, yaml_node(parent.file, index)};
}

static bool is_key(item key, const char *name) {
    return name && yaml_text(key.node) && strcmp(yaml_text(key.node), name) == 0;
}

/* None for a node that is no mapping. */
static yaml_pairs pairs_of(item mapping) {
    if (!mapping.node || mapping.node->type != YAML_MAPPING_NODE)
        return (yaml_pairs){0};
    return (yaml_pairs){mapping.node->data.mapping.pairs.start,
                        mapping.node->data.mapping.pairs.top};
}

static item member(item mapping, const char *name) {
    for (yaml_pairs rest = pairs_of(mapping); rest.first != rest.end; rest.first++)
        if (is_key(child(mapping, rest.first->key), name))
            return child(mapping, rest.first->value);
    return (item){mapping.file, NULL};
}

static bool are_equal(item a, item b);

/* But for the key `ignored`, which may be NULL. */
static bool have_equal_pairs(item a, item b, const char *ignored) {
    for (yaml_pairs in_a = pairs_of(a), in_b = pairs_of(b);; in_a.first++, in_b.first++) {
        if (in_a.first != in_a.end && is_key(child(a, in_a.first->key), ignored))
            in_a.first++;
        if (in_b.first != in_b.end && is_key(child(b, in_b.first->key), ignored))
            in_b.first++;
        if (in_a.first == in_a.end || in_b.first == in_b.end)
            return in_a.first == in_a.end && in_b.first == in_b.end;
        if (!are_equal(child(a, in_a.first->key), child(b, in_b.first->key)) ||
            !are_equal(child(a, in_a.first->value), child(b, in_b.first->value)))
            return false;
    }
}

static bool have_equal_items(item a, item b) {
    const yaml_node_item_t *in_a = a.node->data.sequence.items.start,
                           *in_b = b.node->data.sequence.items.start;
    ptrdiff_t count = a.node->data.sequence.items.top - in_a;
    bool is_equal = count == b.node->data.sequence.items.top - in_b;
    for (ptrdiff_t i = 0; is_equal && i < count; i++)
        is_equal = are_equal(child(a, in_a[i]), child(b, in_b[i]));
    return is_equal;
}

static bool are_equal(item a, item b) {
    if (!a.node || !b.node || a.node->type != b.node->type)
        return !a.node && !b.node;
    if (a.node->type == YAML_MAPPING_NODE)
        return have_equal_pairs(a, b, NULL);
    if (a.node->type == YAML_SEQUENCE_NODE)
        return have_equal_items(a, b);
    size_t length = a.node->data.scalar.length;
    return length == b.node->data.scalar.length &&
           memcmp(a.node->data.scalar.value, b.node->data.scalar.value, length) == 0;
}

bool yaml_is_edit_of(const yaml_file *after, const yaml_file *before, const char *const *keys,
                     const yaml_file *value) {
    item edited = {after, yaml_root(after)}, original = {before, yaml_root(before)};
    for (; *keys; keys++) {
        if (!have_equal_pairs(original, edited, *keys))
            return false;
        original = member(original, *keys);
        edited = member(edited, *keys);
    }
    return are_equal(edited, (item){value, value ? yaml_root(value) : NULL});
}
