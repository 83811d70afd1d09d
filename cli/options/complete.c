/* Completes a command line for the scripts in packaging/completion/. A line is a candidate, perhaps
 * with a tab and its meaning. Given no line, the shell offers files. */
#include <string.h>

#include "cli/command.h"

typedef struct request {
    const char *flag; /* "--name" or "--name=...": the option that may want a value */
    const char *word; /* what has been typed of the candidate */
    int kept;         /* how much of the word comes before the value */
} request;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void offer(const char *word, const char *dashes, const char *name, const char *meaning) {
    char candidate[128];
    snprintf(candidate, sizeof candidate, "%s%s", dashes, name);
    if (starts_with(candidate, word))
        printf("%s\t%s\n", candidate, meaning);
}

static void offer_option(const void *word, const char *name, const char *value, const char *help) {
    (void)value;
    offer(word, "--", name, help);
}

/* The choices are a value such as "a|b", or a help that opens as "auto, a or b" does. */
static const char *choices_of(const char *value, const char *help) {
    if (value && strchr(value, '|'))
        return value;
    return starts_with(help, "auto, ") || starts_with(help, "auto or ") ? help : "";
}

static void offer_values(const void *context, const char *name, const char *value,
                         const char *help) {
    const request *asked = context;
    size_t flag_length = strcspn(asked->flag + 2, "=");
    if (strlen(name) != flag_length || !starts_with(asked->flag + 2, name))
        return;
    const char *begun = asked->word + asked->kept;
    for (const char *at = choices_of(value, help); *at && !strchr(";:(", *at);) {
        size_t length = strcspn(at, "|, ;:");
        if (!starts_with(at, "or ") && strlen(begun) <= length && starts_with(at, begun))
            printf("%.*s%.*s\n", asked->kept, asked->word, (int)length, at);
        at += length + strspn(at + length, "|, ");
    }
}

static void complete_argument(const command *which, const char *before, const char *word) {
    const char *equals = strchr(word, '=');
    if (equals && starts_with(word, "--")) {
        request asked = {word, word, (int)(equals + 1 - word)};
        help_visit(which, &(help_visitor){NULL, offer_values, &asked});
    } else if (word[0] == '-') {
        help_visit(which, &(help_visitor){NULL, offer_option, word});
        offer(word, "--", "help", "list the options");
    } else if (starts_with(before, "--") && !strchr(before, '=')) {
        help_visit(which, &(help_visitor){NULL, offer_values, &(request){before, word, 0}});
    }
}

void help_complete(const command *const *commands, char **typed) {
    size_t count = 0;
    for (; typed[count]; count++)
        if (typed[count + 1] && strcmp(typed[count], "--") == 0)
            return;
    const char *word = count ? typed[count - 1] : "";
    bool wants_command = count <= 1 || (count == 2 && strcmp(typed[0], "help") == 0);
    for (; *commands; commands++)
        if (wants_command)
            offer(word, "", (*commands)->name, (*commands)->brief);
        else if (strcmp((*commands)->name, typed[0]) == 0)
            complete_argument(*commands, typed[count - 2], word);
    if (count <= 1) {
        offer(word, "", "help", "list a command's options");
        offer(word, "--", "version", "print the version");
    }
}
