#include "cli/site/yaml_file.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <strings.h>

#include "base/arith.h"

enum { MOST_DEPTH = 32, MOST_ANCHORS = 1000 };

typedef struct yaml_path {
    struct yaml_path *next;
    char text[];
} made_path;

/* --- The document --- */

static kn_status read_text(yaml_file *file, kn_error *error) {
    FILE *in = fopen(file->path, "rbe");
    if (!in)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot open", file->path);
    file->text = calloc(YAML_MOST_BYTES + 2, 1);
    file->size = file->text ? fread(file->text, 1, YAML_MOST_BYTES + 1, in) : 0;
    int code = ferror(in) ? errno : 0;
    fclose(in);
    return code ? KN_FAIL_SYSTEM(error, code, "%s: cannot read", file->path) : KN_OK;
}

/* Of bytes that are no text, libyaml gives only the offset. */
static kn_status refuse_syntax(const yaml_file *file, const yaml_parser_t *parser,
                               kn_error *error) {
    size_t line = parser->problem_mark.line + 1;
    char context[160] = "";
    if (parser->error == YAML_MEMORY_ERROR)
        return KN_FAIL_MEMORY(error, file->path);
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++)
        line += file->text[i] == '\n';
    if (parser->context)
        snprintf(context, sizeof context, ", %s from line %zu", parser->context,
                 parser->context_mark.line + 1);
    return KN_FAIL(error, KN_ERR_ARGUMENT, "%s:%zu: is not valid YAML: %s%s", file->path, line,
                   parser->problem, context);
}

static int nesting_of(yaml_token_type_t type) {
    switch (type) {
    case YAML_BLOCK_SEQUENCE_START_TOKEN:
    case YAML_BLOCK_MAPPING_START_TOKEN:
    case YAML_FLOW_SEQUENCE_START_TOKEN:
    case YAML_FLOW_MAPPING_START_TOKEN:
        return 1;
    case YAML_BLOCK_END_TOKEN:
    case YAML_FLOW_SEQUENCE_END_TOKEN:
    case YAML_FLOW_MAPPING_END_TOKEN:
        return -1;
    default:
        return 0;
    }
}

/* libyaml's time grows with the square of the depth, of the anchors and of the %TAG directives, to
 * minutes for a file of 1 MiB. Bad syntax is left for `parse` to report. */
static kn_status check_tokens(yaml_file *file, yaml_parser_t *parser, kn_error *error) {
    int depth = 0, anchors = 0;
    for (yaml_token_t token; yaml_parser_scan(parser, &token) && token.type != YAML_NO_TOKEN;) {
        yaml_token_type_t type = token.type;
        yaml_node_t place = {.start_mark = token.start_mark};
        yaml_token_delete(&token);
        if ((depth = KN_MAX(depth + nesting_of(type), 0)) > MOST_DEPTH)
            return YAML_MISTAKE(file, &place, error, "is nested more than %d levels deep",
                                MOST_DEPTH);
        if (type == YAML_ANCHOR_TOKEN && ++anchors > MOST_ANCHORS)
            return YAML_MISTAKE(file, &place, error, "has more than %d anchors", MOST_ANCHORS);
        if (type == YAML_TAG_DIRECTIVE_TOKEN)
            return YAML_MISTAKE(file, &place, error, "%%TAG directives are not supported");
    }
    return parser->error == YAML_MEMORY_ERROR ? KN_FAIL_MEMORY(error, file->path) : KN_OK;
}

static kn_status parse(yaml_file *file, yaml_parser_t *parser, kn_error *error) {
    yaml_document_t further;
    if (!(file->is_parsed = yaml_parser_load(parser, &file->document)) ||
        !yaml_parser_load(parser, &further))
        return refuse_syntax(file, parser, error);
    const yaml_node_t *second = yaml_document_get_root_node(&further);
    kn_status status = yaml_is_null(second)
                           ? KN_OK
                           : YAML_MISTAKE(file, second, error, "a second document starts here");
    yaml_document_delete(&further);
    return status;
}

static kn_status run_pass(yaml_file *file,
                          kn_status (*pass)(yaml_file *, yaml_parser_t *, kn_error *),
                          kn_error *error) {
    yaml_parser_t parser;
    if (!file->text || !yaml_parser_initialize(&parser))
        return KN_FAIL_MEMORY(error, file->path);
    yaml_parser_set_input_string(&parser, (const unsigned char *)file->text, file->size);
    kn_status status = pass(file, &parser, error);
    yaml_parser_delete(&parser);
    return status;
}

kn_status yaml_open(yaml_file *file, const char *path, const char *text, kn_error *error) {
    *file = (yaml_file){path, text ? strdup(text) : NULL, .size = text ? strlen(text) : 0};
    if (!text)
        KN_TRY(read_text(file, error));
    if (file->size > YAML_MOST_BYTES)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "%s: is larger than the limit of %d bytes", path,
                       YAML_MOST_BYTES);
    KN_TRY(run_pass(file, check_tokens, error));
    return run_pass(file, parse, error);
}

void yaml_close(yaml_file *file) {
    for (made_path *each = file->paths, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    if (file->is_parsed)
        yaml_document_delete(&file->document);
    free(file->text);
    *file = (yaml_file){0};
}

void yaml_describe_mistake(const yaml_file *file, const yaml_node_t *node, kn_error *error,
                           const char *format, ...) {
    char text[sizeof error->message];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    kn_error_write(error, KN_ERR_ARGUMENT, 0, "%s:%zu: %s", file->path,
                   node ? node->start_mark.line + 1 : 1, text);
}

kn_status yaml_blame(const yaml_file *file, const yaml_node_t *node, kn_status status,
                     kn_error *error) {
    if (status == KN_OK || status == KN_ERR_MEMORY)
        return status;
    return YAML_MISTAKE(file, node, error, "%s", error->message);
}

/* --- Nodes --- */

const yaml_node_t *yaml_root(const yaml_file *file) {
    return yaml_document_get_root_node((yaml_document_t *)&file->document);
}

const yaml_node_t *yaml_node(const yaml_file *file, int index) {
    return yaml_document_get_node((yaml_document_t *)&file->document, index);
}

const char *yaml_text(const yaml_node_t *node) {
    if (node->type != YAML_SCALAR_NODE)
        return NULL;
    const char *text = (const char *)node->data.scalar.value;
    return strlen(text) == node->data.scalar.length ? text : NULL;
}

bool yaml_is_null(const yaml_node_t *node) {
    const char *text = node ? yaml_text(node) : NULL;
    return !node || (text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                     (!*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0));
}

kn_status yaml_pairs_of(const yaml_file *file, const yaml_node_t *node, const char *what,
                        yaml_pairs *pairs, kn_error *error) {
    enum { MOST_PAIRS = 1000 }; /* each is compared with all before it */
    *pairs = (yaml_pairs){0};
    if (yaml_is_null(node))
        return KN_OK;
    if (node->type != YAML_MAPPING_NODE)
        return YAML_MISTAKE(file, node, error,
                            "%s must be a mapping, of lines such as 'key: value'", what);
    *pairs = (yaml_pairs){node->data.mapping.pairs.start, node->data.mapping.pairs.top};
    if (pairs->end - pairs->first > MOST_PAIRS)
        return YAML_MISTAKE(file, node, error, "%s has over %d keys", what, MOST_PAIRS);
    for (const yaml_node_pair_t *pair = pairs->first; pair < pairs->end; pair++) {
        const yaml_node_t *key = yaml_node(file, pair->key);
        if (!yaml_text(key))
            return YAML_MISTAKE(file, key, error, "a key must be text");
        for (const yaml_node_pair_t *earlier = pairs->first; earlier < pair; earlier++)
            if (strcmp(yaml_text(yaml_node(file, earlier->key)), yaml_text(key)) == 0)
                return YAML_MISTAKE(file, key, error, "%s has '%s' twice", what, yaml_text(key));
    }
    return KN_OK;
}

/* --- Values --- */

/* NaN for what is none. */
static double number_of(const yaml_node_t *node) {
    const char *text = yaml_text(node);
    char *end = NULL;
    double number = text ? strtod(text, &end) : NAN;
    return text && end > text && !*end && isfinite(number) ? number : NAN;
}

kn_status yaml_read_numbers(const yaml_file *file, const yaml_node_t *node, const char *what,
                            double *numbers, size_t *count, kn_error *error) {
    bool is_valid = node->type == YAML_SEQUENCE_NODE;
    size_t found = 0;
    for (const yaml_node_item_t *item = is_valid ? node->data.sequence.items.start : NULL;
         is_valid && item < node->data.sequence.items.top; item++)
        is_valid = found < *count && !isnan(numbers[found++] = number_of(yaml_node(file, *item)));
    *count = found;
    return is_valid ? KN_OK : YAML_MISTAKE(file, node, error, "%s", what);
}

kn_status yaml_path(yaml_file *file, const char *text, const char **path, kn_error *error) {
    const char *slash = strrchr(file->path, '/');
    *path = text;
    if (!slash || *text == '/' || strstr(text, "://") || strcmp(text, "-") == 0)
        return KN_OK;
    size_t folder = (size_t)(slash + 1 - file->path), size = strlen(text) + 1;
    made_path *made = malloc(sizeof *made + folder + size);
    if (!made)
        return KN_FAIL_MEMORY(error, file->path);
    memcpy(mempcpy(made->text, file->path, folder), text, size);
    made->next = file->paths;
    file->paths = made;
    *path = made->text;
    return KN_OK;
}

kn_status yaml_read_flag(const yaml_file *file, const yaml_node_t *node, const char *name,
                         bool *flag, kn_error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; yaml_text(node) && i < sizeof words / sizeof *words; i++)
        if (strcasecmp(yaml_text(node), words[i]) == 0) {
            *flag = i % 2;
            return KN_OK;
        }
    return YAML_MISTAKE(file, node, error, "'%s' must be true or false", name);
}

static kn_status read_number(const yaml_file *file, const yaml_node_t *node, const yaml_key *key,
                             void *member, kn_error *error) {
    double number = number_of(node);
    bool is_whole = key->kind == YAML_WHOLE;
    if (!(number >= 0 && number <= key->most) || (is_whole && number != floor(number)))
        return YAML_MISTAKE(file, node, error, "'%s' must be a %snumber from 0 to %.0f, not '%s'",
                            key->name, is_whole ? "whole " : "", key->most, yaml_text(node));
    if (is_whole)
        *(uint32_t *)member = (uint32_t)number;
    else
        *(double *)member = number;
    return KN_OK;
}

static kn_status read_value(yaml_file *file, const yaml_node_t *node, const yaml_key *key,
                            void *member, kn_error *error) {
    if (key->kind == YAML_NODE) {
        *(const yaml_node_t **)member = node;
        return KN_OK;
    }
    if (!yaml_text(node))
        return YAML_MISTAKE(file, node, error, "'%s' takes one value, not a list or a mapping",
                            key->name);
    if (yaml_is_null(node) || !*yaml_text(node))
        return YAML_MISTAKE(file, node, error,
                            "'%s' has no value; one that starts with # needs quotes", key->name);
    switch (key->kind) {
    case YAML_PATH:
        return yaml_path(file, yaml_text(node), member, error);
    case YAML_FLAG:
        return yaml_read_flag(file, node, key->name, member, error);
    case YAML_TEXT:
        *(const char **)member = yaml_text(node);
        return KN_OK;
    default:
        return read_number(file, node, key, member, error);
    }
}

static kn_status refuse_key(const yaml_file *file, const yaml_node_t *node, const char *what,
                            const yaml_key *keys, kn_error *error) {
    char list[400] = "";
    for (const yaml_key *key = keys; key->name; key++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", key > keys ? ", " : "",
                 key->name);
    return YAML_MISTAKE(file, node, error, "%s has no key '%.64s'; its keys are %s", what,
                        yaml_text(node), list);
}

kn_status yaml_read(yaml_file *file, const yaml_node_t *node, const char *what,
                    const yaml_key *keys, void *target, kn_error *error) {
    yaml_pairs pairs;
    KN_TRY(yaml_pairs_of(file, node, what, &pairs, error));
    for (const yaml_node_pair_t *pair = pairs.first; pair < pairs.end; pair++) {
        const yaml_node_t *name = yaml_node(file, pair->key);
        const yaml_key *key = keys;
        while (key->name && strcmp(key->name, yaml_text(name)) != 0)
            key++;
        if (!key->name)
            return refuse_key(file, name, what, keys, error);
        KN_TRY(read_value(file, yaml_node(file, pair->value), key, (char *)target + key->offset,
                          error));
    }
    return KN_OK;
}
