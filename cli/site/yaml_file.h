/* A YAML file, read by tables of keys. Every mistake is KN_ERR_ARGUMENT, and names its line. */
#ifndef KN_CLI_SITE_YAML_FILE_H
#define KN_CLI_SITE_YAML_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <yaml.h>

#include "base/error.h"

#define YAML_MOST_BYTES (1 << 20)

/* A zeroed one is empty. */
typedef struct yaml_file {
    const char *path;
    char *text; /* it ends in a zero byte */
    size_t size;
    yaml_document_t document;
    bool is_parsed;
    struct yaml_path *paths; /* that have been made for its values */
} yaml_file;

/* `text` stands in for the file's content, unless it is NULL. Close it after a failure too. */
kn_status yaml_open(yaml_file *file, const char *path, const char *text, kn_error *error);
void yaml_close(yaml_file *file);

__attribute__((format(printf, 4, 5))) void yaml_describe_mistake(const yaml_file *file,
                                                                 const yaml_node_t *node,
                                                                 kn_error *error,
                                                                 const char *format, ...);
#define YAML_MISTAKE(...) (yaml_describe_mistake(__VA_ARGS__), KN_ERR_ARGUMENT)

/* Blames a node for a library call's error, which `error` holds. */
kn_status yaml_blame(const yaml_file *file, const yaml_node_t *node, kn_status status,
                     kn_error *error);

/* NULL for an empty file. */
const yaml_node_t *yaml_root(const yaml_file *file);
const yaml_node_t *yaml_node(const yaml_file *file, int index);

/* True for NULL, and for a key without a value. */
bool yaml_is_null(const yaml_node_t *node);

/* NULL unless it is a scalar without a zero byte. */
const char *yaml_text(const yaml_node_t *node);

typedef struct yaml_pairs {
    const yaml_node_pair_t *first, *end;
} yaml_pairs;

/* Of a mapping, whose keys must be distinct texts; none for a null. `what` is for messages. */
kn_status yaml_pairs_of(const yaml_file *file, const yaml_node_t *node, const char *what,
                        yaml_pairs *pairs, kn_error *error);

typedef enum yaml_kind {
    YAML_TEXT,   /* a const char * */
    YAML_PATH,   /* the same, from the file's folder unless it is absolute, a URL or "-" */
    YAML_NUMBER, /* a double, from 0 to `most` */
    YAML_WHOLE,  /* a uint32_t, likewise */
    YAML_FLAG,   /* a bool */
    YAML_NODE    /* a const yaml_node_t *, for the caller to read */
} yaml_kind;

typedef struct yaml_key {
    const char *name;
    yaml_kind kind;
    size_t offset;
    double most;
} yaml_key;

/* Sets the members of `target` that the mapping has keys for. `keys` ends without a name. The texts
 * last as long as the file. */
kn_status yaml_read(yaml_file *file, const yaml_node_t *node, const char *what,
                    const yaml_key *keys, void *target, kn_error *error);

/* A list of up to `*count` numbers. */
kn_status yaml_read_numbers(const yaml_file *file, const yaml_node_t *node, const char *what,
                            double *numbers, size_t *count, kn_error *error);

/* As YAML_FLAG, and as YAML_PATH. */
kn_status yaml_read_flag(const yaml_file *file, const yaml_node_t *node, const char *name,
                         bool *flag, kn_error *error);
kn_status yaml_path(yaml_file *file, const char *text, const char **path, kn_error *error);

#endif
