#include "cli/output/progress.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "display/text.h"

#define RECENT_FRAMES 5000.0

void progress_start(progress *p, uint64_t total) {
    *p = (progress){.total = total, .started_at = kn_now()};
}

static phrase running_accuracy(progress *p, const tally *t) {
    double fresh = (double)(t->labelled - p->labelled), kept = exp(-fresh / RECENT_FRAMES);
    p->recent_labelled = p->recent_labelled * kept + fresh;
    p->recent_correct = p->recent_correct * kept + (double)(t->correct - p->correct);
    p->labelled = t->labelled;
    p->correct = t->correct;
    phrase result = {""};
    if (t->labelled)
        snprintf(result.text, sizeof result.text, "  %.1f%% right",
                 100 * p->recent_correct / p->recent_labelled);
    return result;
}

static phrase time_left(const progress *p, uint64_t frames, double rate) {
    phrase result = {""};
    if (p->total >= KN_UNCOUNTED || frames == 0)
        return result;
    double seconds = ceil((double)(p->total - frames) / rate);
    unsigned left = (unsigned)fmin(seconds, 1e9);
    if (left >= 3600)
        snprintf(result.text, sizeof result.text, "  %u h %02u min left", left / 3600,
                 left / 60 % 60);
    else
        snprintf(result.text, sizeof result.text, "  %u:%02u left", left / 60, left % 60);
    return result;
}

/* A line that wrapped could not be drawn over. */
static int usable_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : 79;
}

static void draw(progress *p, const char *line) {
    int columns = usable_columns(), length = (int)strlen(line);
    if (p->width < length)
        p->width = length;
    if (p->width > columns)
        p->width = columns;
    fprintf(stderr, "\r%-*.*s%s", p->width, p->width, line, length ? "" : "\r");
    fflush(stderr);
}

void progress_show(progress *p, const tally *t) {
    double rate = (double)t->frames * (double)KN_SECOND / (double)(kn_now() - p->started_at + 1);
    bool bounded = p->total < KN_UNCOUNTED;
    char line[400];
    snprintf(line, sizeof line, "%s%s%s frames  %s frames/s%s%s", grouped(t->frames).text,
             bounded ? " of " : "", bounded ? grouped(p->total).text : "",
             grouped((uint64_t)rate).text, running_accuracy(p, t).text,
             time_left(p, t->frames, rate).text);
    draw(p, line);
}

void progress_clear(progress *p) {
    if (p->width == 0)
        return;
    p->width += 2; /* the terminal's echo of Ctrl-C */
    draw(p, "");
    p->width = 0;
}
