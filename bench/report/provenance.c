/* Where, when and how a report was made: what it takes to repeat the run. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/address.h"
#include "base/text.h"
#include "bench/report/commit.h" /* made by the build */
#include "bench/report/report.h"

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"

/* Linux gives no model name on most ARM machines. */
static void note_processor(report *whole, const char *architecture) {
    char name[256], *line = NULL;
    size_t room = 0;
    bool is_virtual = false;
    KN_SET_TEXT(name, architecture);
    FILE *file = fopen("/proc/cpuinfo", "re");
    /* A blank line ends the first core's part. */
    while (file && getline(&line, &room, file) > 1)
        if (sscanf(line, "model name : %255[^\n]", name) != 1)
            is_virtual |= strstr(line, " hypervisor") != NULL;
    free(line);
    if (file)
        fclose(file);
    report_fact(whole, "processor", "%s%s", name, is_virtual ? IN_VIRTUAL_MACHINE : "");
}

/* NVML comes with NVIDIA's driver. Its calls give 0 on success. */
static void note_driver(report *whole, bool has_gpu) {
    void *nvml = has_gpu ? dlopen("libnvidia-ml.so.1", RTLD_NOW) : NULL;
    int (*start)(void) = nvml ? dlsym(nvml, "nvmlInit_v2") : NULL;
    char driver[96] = "";
    int cuda = 0;
    if (start && start() == 0) {
        int (*get_driver)(char *, unsigned) = dlsym(nvml, "nvmlSystemGetDriverVersion");
        int (*get_cuda)(int *) = dlsym(nvml, "nvmlSystemGetCudaDriverVersion");
        int (*stop)(void) = dlsym(nvml, "nvmlShutdown");
        if (get_driver(driver, sizeof driver) == 0)
            get_cuda(&cuda);
        stop();
    }
    if (nvml)
        dlclose(nvml);
    if (cuda)
        report_fact(whole, "driver", "NVIDIA %s, CUDA %d.%d", driver, cuda / 1000,
                    cuda % 1000 / 10);
    else
        report_fact(whole, "driver", "%s", has_gpu ? "unknown" : "none");
}

static void note_date(report *whole) {
    char text[32];
    struct tm parts;
    time_t now = time(NULL);
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    report_fact(whole, "date", "%s", text);
}

static void write_shell_word(FILE *out, const char *word) {
    if (*word && !word[strspn(word, SHELL_SAFE)]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    fputc('\'', out);
}

static void write_arguments(FILE *out) {
    FILE *arguments = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    size_t room = 0;
    for (int index = 0; arguments && getdelim(&word, &room, '\0', arguments) > 0; index++) {
        char *shown = index ? kn_address_without_password(word) : NULL;
        if (shown) {
            fputc(' ', out);
            write_shell_word(out, shown);
        }
        free(shown);
    }
    free(word);
    if (arguments)
        fclose(arguments);
}

/* As a shell would take it. One that is too long to keep says so. */
static void note_command(report *whole) {
    enum { MOST_KEPT = SENTENCE_SIZE - 100 };
    char *line = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&line, &length);
    if (!out)
        return;
    write_shell_word(out, program_invocation_short_name);
    write_arguments(out);
    if (fclose(out) == 0)
        report_fact(whole, "command", "%.*s%s", MOST_KEPT, line,
                    length > MOST_KEPT ? " ... (cut short)" : "");
    free(line);
}

static void note_load(report *whole) {
    double loads[3];
    if (getloadavg(loads, 3) == 3)
        report_fact(whole, "load", "%.2f, %.2f and %.2f over the 1, 5 and 15 minutes before",
                    loads[0], loads[1], loads[2]);
}

void report_machine(report *whole, const kn_machine *machine) {
    struct utsname system = {0};
    uname(&system);
    report_fact(whole, "version", "%s", kn_version());
    report_fact(whole, "commit", "%s", KN_COMMIT);
    note_command(whole);
    note_date(whole);
    note_processor(whole, system.machine);
    report_fact(whole, "cpu", "%s, %s", counted(machine->cores, "core").text, machine->cpu_kernels);
    report_fact(whole, "gpu", "%s", machine->gpu);
    note_driver(whole, machine->has_gpu);
    report_fact(whole, "system", "%s %s, built with %s", system.sysname, system.release, COMPILER);
    note_load(whole);
}
