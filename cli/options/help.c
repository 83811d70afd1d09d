/* Writes the help from the tables of commands, options and network settings. */
#include <string.h>

#include "cli/command.h"

enum { PAGE_WIDTH = 80, HELP_COLUMN = 24 };

static const struct {
    unsigned groups;
    const char *title;
} sections[] = {
    {GROUP_LABELS | GROUP_STREAM | GROUP_INFO | GROUP_MODEL | GROUP_SERVE_INPUT, "Input"},
    {GROUP_NUMBERS | GROUP_SITE, "Numbers and fields"},
    {GROUP_LEARNING | GROUP_SERVE | GROUP_REWARDS | GROUP_JUDGE, "Learning"},
    {GROUP_SOCKETS | GROUP_CLIENT | GROUP_SEND, "ZeroMQ"},
    {GROUP_VIEW, "The page and its model"},
    {GROUP_NETWORK, "Network (fixed when the model is created)"},
    {GROUP_PIPELINE, "Speed (chosen automatically by default; only --no-early changes results)"},
    {GROUP_TARGET, "The model"},
    {GROUP_EDIT, "Changes"},
    {GROUP_PRUNE, "Pruning"},
    {GROUP_BENCH | GROUP_STUDY | GROUP_TABLES, "Measuring"},
    {GROUP_ANSWERS | GROUP_TOP | GROUP_ANNOTATE | GROUP_SEEN | GROUP_REPORT | GROUP_RECORDING |
         GROUP_RECORD,
     "Output"},
};

/* The cursor is at `indent` already. */
static void print_wrapped(const char *text, int indent) {
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_title(const void *context, const char *title) {
    (void)context;
    printf("\n%s:\n", title);
}

static void print_option(const void *context, const char *name, const char *value,
                         const char *help) {
    (void)context;
    int column = printf("  --%s %s", name, value ? value : "");
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(help, HELP_COLUMN);
}

static void get_default(kn_net net, const char *name, char *text, size_t capacity) {
    kn_network network;
    kn_network_defaults(&network, sizeof network, net);
    kn_network_get(&network, name, text, capacity, NULL);
}

static void visit_setting(const kn_setting *setting, const help_visitor *visitor) {
    static const char *const nets[] = {[KN_NET_PAPER] = "paper", [KN_NET_EDGE] = "edge"};
    char usual[64] = "", others[256] = "", help[512];
    get_default(KN_NET_LOCAL, setting->name, usual, sizeof usual);
    for (kn_net net = KN_NET_PAPER; net <= KN_NET_EDGE; net++) {
        char own[64] = "";
        get_default(net, setting->name, own, sizeof own);
        if (strcmp(own, usual) != 0)
            snprintf(others + strlen(others), sizeof others - strlen(others),
                     ", or %s with --net %s", own, nets[net]);
    }
    snprintf(help, sizeof help, "%s (%s; default %s%s)", setting->help, setting->limits, usual,
             others);
    visitor->option(visitor->context, setting->name, "VALUE", help);
}

static void visit_section(const char *title, unsigned groups, const help_visitor *visitor) {
    if (visitor->title)
        visitor->title(visitor->context, title);
    for (const option *row = option_table; row->name; row++)
        if (row->group & groups)
            visitor->option(visitor->context, row->name, row->value, row->help);
    for (size_t i = 0; (groups & GROUP_NETWORK) && kn_network_setting(i); i++)
        visit_setting(kn_network_setting(i), visitor);
}

void help_visit(const command *which, const help_visitor *visitor) {
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        if (sections[i].groups & which->groups)
            visit_section(sections[i].title, sections[i].groups & which->groups, visitor);
}

void help_command(const command *which) {
    printf("Usage: kenyon %s %s\n\n", which->name, which->usage);
    print_wrapped(which->description, 0);
    help_visit(which, &(help_visitor){print_title, print_option, NULL});
}

void help_overview(FILE *out, const command *const *commands) {
    fputs("Usage: kenyon COMMAND [ARGUMENT...]\n\n"
          "Reads a stream of digits, and learns from \"right\" or \"wrong\".\n\n"
          "Commands:\n",
          out);
    for (; *commands; commands++)
        fprintf(out, "  %-11s %s\n", (*commands)->name, (*commands)->brief);
    fputs("\nTo read a photo or a camera:\n"
          "  kenyon read photo.jpg\n"
          "  kenyon read /dev/video0\n\n"
          "To draw and teach in a browser:\n"
          "  kenyon view\n\n"
          "To train a new model on synthetic digits, and test it:\n"
          "  kenyon learn pen --frames 60000 --model digits.kenyon\n"
          "  kenyon read pen --frames 10 --model digits.kenyon\n\n"
          "'kenyon help COMMAND' lists a command's options; 'kenyon --version' gives the\n"
          "version. The exit status is 0, 1 for a failure, or 2 for a usage error.\n",
          out);
}
