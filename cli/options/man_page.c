/* Writes kenyon(1) from the same tables as the help. */
#include <string.h>

#include "cli/command.h"

/* Unescaped, roff would set these as typographers' marks, which no shell takes when pasted. */
static void print_escaped(const char *text) {
    static const char marks[] = "\\-'\"`^~";
    static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(dq",
                                          "\\(ga", "\\(ha", "\\(ti"};
    if (*text == '.')
        fputs("\\&", stdout);
    for (; *text; text++) {
        const char *mark = strchr(marks, *text);
        if (mark)
            fputs(escapes[mark - marks], stdout);
        else
            putchar(*text);
    }
}

static void print_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_escaped(text);
    fputs(after, stdout);
}

static void print_title(const void *context, const char *title) {
    (void)context;
    print_between(".SS \"", title, "\"\n");
}

static void print_option(const void *context, const char *name, const char *value,
                         const char *help) {
    (void)context;
    print_between(".TP\n\\fB\\-\\-", name, "\\fR");
    if (value)
        print_between(" \\fI", value, "\\fR");
    print_between("\n", help, "\n");
}

static void print_command(const command *which) {
    print_between(".SH \"kenyon ", which->name, "\"\n");
    print_between("\\fBkenyon ", which->name, "\\fR ");
    print_between("", which->usage, "\n.PP\n");
    print_between("", which->description, "\n");
    help_visit(which, &(help_visitor){print_title, print_option, NULL});
}

static const char opening[] =
    ".nh\n.ad l\n"
    ".SH NAME\n"
    "kenyon \\- read a stream of digits, and learn from right or wrong\n"
    ".SH SYNOPSIS\n"
    "\\fBkenyon\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...]\n.br\n"
    "\\fBkenyon help\\fR [\\fICOMMAND\\fR]\n.br\n"
    "\\fBkenyon \\-\\-version\\fR\n"
    ".SH DESCRIPTION\n"
    "Reads digits from pictures, video, files or ZeroMQ, and learns while it runs from rewards.\n"
    "Options may come anywhere after the command, as \\fB\\-\\-name value\\fR or\n"
    "\\fB\\-\\-name=value\\fR; \\fB\\-\\-\\fR ends them.\n"
    "Answers go to standard output, and everything else to standard error.\n"
    ".SH COMMANDS\n";

static const char closing[] = ".SH \"EXIT STATUS\"\n"
                              "0, 1 for a failure, or 2 for a usage error.\n"
                              ".SH EXAMPLES\n"
                              ".nf\n"
                              "kenyon read photo.jpg\n"
                              "kenyon learn pen \\-\\-frames 60000 \\-\\-model digits.kenyon\n"
                              "kenyon serve \\-\\-model digits.kenyon\n"
                              ".fi\n"
                              ".SH \"SEE ALSO\"\n"
                              "The manual in \\fIshare/doc/kenyon\\fR, under the same prefix.\n";

void help_man_page(const command *const *commands) {
    printf(".TH KENYON 1 \"\" \"kenyon %s\" \"User Commands\"\n%s", kn_version(), opening);
    for (const command *const *each = commands; *each; each++) {
        print_between(".TP\n.B ", (*each)->name, "\n");
        print_between("", (*each)->brief, "\n");
    }
    for (; *commands; commands++)
        print_command(*commands);
    fputs(closing, stdout);
}
