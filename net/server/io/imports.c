/* An ELF library calls an import through a slot, which one of its relocations names. */
#include "net/server/io/imports.h"

#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zmq.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards every kn_import */

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers */

typedef struct dl_phdr_info library;
typedef ElfW(Phdr) segment_header;

typedef struct replacement {
    uintptr_t within;
    const char *name;
    uintptr_t function, before;
} replacement;

/* Of the segments of that type, the one that holds `address`; with 0, the first. */
static const segment_header *find_segment(const library *in, uint32_t type, uintptr_t address) {
    for (const segment_header *each = in->dlpi_phdr; each < in->dlpi_phdr + in->dlpi_phnum; each++)
        if (each->p_type == type &&
            (!address || address - in->dlpi_addr - each->p_vaddr < each->p_memsz))
            return each;
    return NULL;
}

static uintptr_t dynamic_value(const library *in, long tag) {
    const segment_header *segment = find_segment(in, PT_DYNAMIC, 0);
    const ElfW(Dyn) *entry = segment ? (const ElfW(Dyn) *)(in->dlpi_addr + segment->p_vaddr) : NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* glibc has added the library's base to these, and musl has not. */
static const void *dynamic_table(const library *in, long tag) {
    uintptr_t address = dynamic_value(in, tag);
    return (const void *)(address < in->dlpi_addr ? in->dlpi_addr + address : address);
}

static uintptr_t *find_slot(const library *in, long table, long size, const char *name) {
    const ElfW(Rela) *relocations = dynamic_table(in, table);
    const ElfW(Sym) *symbols = dynamic_table(in, DT_SYMTAB);
    const char *names = dynamic_table(in, DT_STRTAB);
    for (size_t i = 0, count = dynamic_value(in, size) / sizeof *relocations; i < count; i++)
        if (strcmp(names + symbols[ELF64_R_SYM((uint64_t)relocations[i].r_info)].st_name, name) ==
            0)
            return (uintptr_t *)(in->dlpi_addr + relocations[i].r_offset);
    return NULL;
}

/* The loader has made the pages read-only that end within the RELRO segment. */
static uintptr_t exchange(const library *in, uintptr_t *slot, uintptr_t function) {
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)slot / size * size;
    bool is_read_only = find_segment(in, PT_GNU_RELRO, page + size - 1) != NULL;
    if (is_read_only && mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0)
        return 0;
    uintptr_t before = __atomic_exchange_n(slot, function, __ATOMIC_SEQ_CST);
    if (is_read_only)
        mprotect((void *)page, size, PROT_READ);
    return before;
}

/* NOLINTEND(performance-no-int-to-ptr) */

static int visit(library *each, size_t size, void *context) {
    (void)size;
    replacement *asked = context;
    if (!find_segment(each, PT_LOAD, asked->within))
        return 0;
    uintptr_t *slot = find_slot(each, DT_JMPREL, DT_PLTRELSZ, asked->name);
    if (!slot) /* built with -fno-plt */
        slot = find_slot(each, DT_RELA, DT_RELASZ, asked->name);
    asked->before = slot ? exchange(each, slot, asked->function) : 0;
    return 1;
}

/* Unlike a function's address, that of one of its texts is sure to lie in libzmq. */
static uintptr_t replace(const char *name, uintptr_t function) {
    replacement asked = {(uintptr_t)zmq_strerror(ETERM), name, function, 0};
    if (sizeof(void *) == sizeof(Elf64_Addr)) /* 32-bit relocations have other forms */
        dl_iterate_phdr(visit, &asked);
    return asked.before;
}

bool kn_import_redirect(kn_import *import, const char *name, uintptr_t function) {
    pthread_mutex_lock(&mutex);
    if (import->users++ == 0)
        import->original = replace(name, function);
    bool works = import->original != 0;
    pthread_mutex_unlock(&mutex);
    return works;
}

void kn_import_restore(kn_import *import, const char *name) {
    pthread_mutex_lock(&mutex);
    if (--import->users == 0 && import->original)
        replace(name, import->original);
    pthread_mutex_unlock(&mutex);
}
