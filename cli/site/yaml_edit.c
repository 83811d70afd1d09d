#include "cli/site/yaml_edit.h"

#include <jansson.h>

#include "cli/site/yaml_compare.h"

enum { INDENT = 2 };

/* Where the keys lead, as far as they are there. */
typedef struct place {
    const yaml_file *file;
    const yaml_node_t *mapping;
    const yaml_node_pair_t *pair; /* of that mapping, with the first of `keys`; or NULL */
    const char *const *keys;
} place;

typedef struct splice {
    size_t start, end;
    FILE *out; /* for what replaces that */
} splice;

/* A JSON string is also one of YAML's. */
char *yaml_quoted(const char *text) {
    json_t *string = json_string(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    return quoted;
}

/* --- Finding --- */

/* A mark counts characters, and not the byte order mark. */
static size_t offset_of(const yaml_file *file, yaml_mark_t mark) {
    static const char order_mark[] = "\xEF\xBB\xBF";
    const char *at = file->text;
    at += strncmp(at, order_mark, strlen(order_mark)) == 0 ? strlen(order_mark) : 0;
    for (size_t line = 0; line < mark.line && *at; at++)
        line += *at == '\n';
    for (size_t column = 0; column < mark.column && *at; column++)
        while ((*++at & 0xC0) == 0x80)
            ;
    return (size_t)(at - file->text);
}

static bool is_block_mapping(const yaml_node_t *node) {
    return node->type == YAML_MAPPING_NODE && node->data.mapping.style == YAML_BLOCK_MAPPING_STYLE;
}

/* An alias stands for a node that was written earlier. */
static bool is_alias(const yaml_node_t *node, const yaml_node_t *before) {
    return node->start_mark.index < before->end_mark.index;
}

/* A scalar that starts with | or > has its end mark behind its last line break. */
static size_t end_of_node(const yaml_file *file, const yaml_node_t *node) {
    size_t end = offset_of(file, node->end_mark);
    bool is_block =
        node->type == YAML_SCALAR_NODE && (node->data.scalar.style == YAML_LITERAL_SCALAR_STYLE ||
                                           node->data.scalar.style == YAML_FOLDED_SCALAR_STYLE);
    while (is_block && end && strchr(" \r\n", file->text[end - 1]))
        end--;
    return end;
}

/* A block's own end mark lies behind the comments that follow it, so this takes its last scalar's.
 * After an alias, whose place is not known, it takes the end of its key's line. */
static size_t end_of(const yaml_file *file, const yaml_node_pair_t *pair) {
    for (;;) {
        const yaml_node_t *key = yaml_node(file, pair->key), *node = yaml_node(file, pair->value);
        size_t key_end = offset_of(file, key->end_mark);
        if (is_alias(node, key))
            return key_end + strcspn(file->text + key_end, ",}\r\n");
        if (node->type == YAML_SEQUENCE_NODE &&
            node->data.sequence.style == YAML_BLOCK_SEQUENCE_STYLE)
            return end_of_node(file, yaml_node(file, node->data.sequence.items.top[-1]));
        if (!is_block_mapping(node))
            return end_of_node(file, node);
        pair = node->data.mapping.pairs.top - 1;
    }
}

static kn_status find_place(place *at, kn_error *error) {
    for (;; at->keys++) {
        yaml_pairs pairs;
        KN_TRY(yaml_pairs_of(at->file, at->mapping, "this", &pairs, error));
        at->pair = NULL;
        for (const yaml_node_pair_t *each = pairs.first; each < pairs.end; each++)
            if (strcmp(yaml_text(yaml_node(at->file, each->key)), *at->keys) == 0)
                at->pair = each;
        const yaml_node_t *value = at->pair ? yaml_node(at->file, at->pair->value) : NULL;
        if (!at->pair || !at->keys[1] || yaml_is_null(value))
            return KN_OK;
        const yaml_node_t *key = yaml_node(at->file, at->pair->key);
        if (is_alias(value, key))
            return YAML_MISTAKE(at->file, key, error, "'%s' is an alias, so change it in the file",
                                *at->keys);
        at->mapping = value;
    }
}

/* --- Writing --- */

static void write_key(FILE *out, const char *key) {
    bool is_plain = !key[strspn(key, "abcdefghijklmnopqrstuvwxyz_0123456789")] && *key > '9';
    char *quoted = is_plain ? NULL : yaml_quoted(key);
    fputs(quoted ? quoted : key, out);
    free(quoted);
}

static void break_line(const place *at, FILE *out, size_t depth) {
    const yaml_node_t *first = yaml_node(at->file, at->mapping->data.mapping.pairs.start->key);
    fprintf(out, "%s%*s", strstr(at->file->text, "\r\n") ? "\r\n" : "\n",
            (int)(first->start_mark.column + depth * INDENT), "");
}

/* All that follows the first key. */
static void write_value(const place *at, FILE *out, const char *value) {
    bool is_block = is_block_mapping(at->mapping);
    size_t depth = 1;
    for (; at->keys[depth]; depth++) {
        fputs(is_block ? ":" : ": {", out);
        if (is_block)
            break_line(at, out, depth);
        write_key(out, at->keys[depth]);
    }
    fprintf(out, ": %s", value);
    while (!is_block && --depth)
        fputc('}', out);
}

static void insert_pair(const place *at, splice *change, const char *value) {
    const yaml_node_pair_t *first = at->mapping->data.mapping.pairs.start,
                           *last = at->mapping->data.mapping.pairs.top - 1;
    bool is_empty = last < first;
    size_t end = is_empty ? offset_of(at->file, at->mapping->end_mark) - 1 : end_of(at->file, last);
    if (is_block_mapping(at->mapping)) {
        end += strcspn(at->file->text + end, "\r\n");
        break_line(at, change->out, 0);
    } else if (!is_empty) {
        fputs(", ", change->out);
    }
    change->start = change->end = end;
    write_key(change->out, *at->keys);
    write_value(at, change->out, value);
}

static void remove_pair(const place *at, splice *change) {
    const yaml_file *file = at->file;
    const yaml_node_t *key = yaml_node(file, at->pair->key);
    change->start = offset_of(file, key->start_mark);
    change->end = end_of(file, at->pair);
    if (is_block_mapping(at->mapping)) {
        change->start = offset_of(file, (yaml_mark_t){.line = key->start_mark.line});
        change->end += strcspn(file->text + change->end, "\n");
        change->end += file->text[change->end] == '\n';
    } else if (at->pair + 1 < at->mapping->data.mapping.pairs.top) {
        change->end = offset_of(file, yaml_node(file, at->pair[1].key)->start_mark);
    } else if (at->pair > at->mapping->data.mapping.pairs.start) {
        change->start = end_of(file, at->pair - 1);
    }
}

static void plan(const place *at, splice *change, const char *value) {
    if (value && at->pair) {
        change->start = offset_of(at->file, yaml_node(at->file, at->pair->key)->end_mark);
        change->end = end_of(at->file, at->pair);
        write_value(at, change->out, value);
    } else if (value) {
        insert_pair(at, change, value);
    } else if (at->pair && !at->keys[1]) {
        remove_pair(at, change);
    }
}

static kn_status rewrite(const yaml_file *file, const char *const *keys, const char *value,
                         char **text, kn_error *error) {
    place at = {file, yaml_root(file), .keys = keys};
    char *middle = NULL, *whole;
    size_t size;
    if (yaml_is_null(at.mapping))
        return YAML_MISTAKE(file, NULL, error, "the file is empty");
    KN_TRY(find_place(&at, error));
    splice change = {.out = open_memstream(&middle, &size)};
    if (change.out)
        plan(&at, &change, value);
    bool is_made = change.out && fclose(change.out) == 0 &&
                   asprintf(&whole, "%.*s%s%s", (int)change.start, file->text, middle,
                            file->text + change.end) >= 0;
    free(middle);
    if (!is_made)
        return KN_FAIL_MEMORY(error, file->path);
    *text = whole;
    return KN_OK;
}

/* YAML has more ways to write a mapping than a splice can follow, so its result is parsed and
 * compared with the original. */
static kn_status check_result(const yaml_file *before, const char *text, const char *const *keys,
                              const char *value, kn_error *error) {
    yaml_file after, wanted = {0};
    kn_status status = yaml_open(&after, before->path, text, error);
    if (status == KN_OK && value)
        status = yaml_open(&wanted, before->path, value, error);
    if (status == KN_OK && !yaml_is_edit_of(&after, before, keys, value ? &wanted : NULL))
        status = KN_FAIL(error, KN_ERR_ARGUMENT,
                         "%s: this edit would change other values too, because of an alias or "
                         "unusual YAML, so change it in the file",
                         before->path);
    yaml_close(&after);
    yaml_close(&wanted);
    return status;
}

kn_status yaml_set(const char *path, char **text, const char *const *keys, const char *value,
                   kn_error *error) {
    yaml_file file;
    char *edited = NULL;
    kn_status status = yaml_open(&file, path, *text, error);
    if (status == KN_OK)
        status = rewrite(&file, keys, value, &edited, error);
    if (status == KN_OK)
        status = check_result(&file, edited, keys, value, error);
    yaml_close(&file);
    free(status == KN_OK ? *text : edited);
    if (status == KN_OK)
        *text = edited;
    return status;
}
