#include "io/footprint.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OWN_MAPPING_BYTES = 128 << 10 };

/* Read-only pages equal their file, so one that is needed again comes back from the page cache. */
static int unmap_read_only_pages(struct dl_phdr_info *library, size_t size, void *context)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    unsigned kept =
        library->dlpi_name[0] ? PF_W : PF_W | PF_X; /* the program's own code may have breakpoints */

    (void)size, (void)context;
    if (library->dlpi_name[0] && library->dlpi_name[0] != '/') /* the vDSO has no file */
        return 0;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        uintptr_t first = (start + page - 1) / page * page, end = (start + segment->p_filesz) / page * page;
        if (segment->p_type == PT_LOAD && !(segment->p_flags & kept) && first < end)
            madvise((void *)first, end - first, MADV_DONTNEED); // NOLINT(performance-no-int-to-ptr)
    }
    return 0;
}

void footprint_shed(void)
{
    /* Left alone, glibc raises this at the first large free, and then keeps list pages and outgrown tables.
     */
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);

    /* libcurl and libarchive bring some forty libraries, most of which run only to be linked and set up. */
    dl_iterate_phdr(unmap_read_only_pages, NULL);
}
