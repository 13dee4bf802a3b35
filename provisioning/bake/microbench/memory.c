/* page-fault and mmap: the kernel's work on an address space. */
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "micro.h"

/* Enough that the one call which releases them counts for little beside their faults. */
#define REGION_PAGES 256
#define MAPPING_BYTES (16 * PAGE_BYTES)

static char *region;
static uint64_t faults_before;

static uint64_t count_faults(void)
{
    struct rusage usage;

    require(getrusage(RUSAGE_SELF, &usage) == 0, "getrusage");
    return usage.ru_minflt;
}

static void note_faults(void)
{
    faults_before = count_faults();
}

static void check_faults(struct timing *timing)
{
    uint64_t faults = count_faults() - faults_before;

    if (faults < timing->operations)
        fail("%" PRIu64 " fresh pages caused only %" PRIu64 " faults", timing->operations, faults);
}

static void map_region(void)
{
    region = map_small_pages(REGION_PAGES * PAGE_BYTES);
}

static void fault_pages(uint64_t count)
{
    static size_t page;

    while (count--) {
        *(volatile char *)(region + page * PAGE_BYTES) = 1;
        if (++page == REGION_PAGES) {
            require(madvise(region, REGION_PAGES * PAGE_BYTES, MADV_DONTNEED) == 0, "madvise");
            page = 0;
        }
    }
}

static void map_and_unmap(uint64_t count)
{
    while (count--) {
        char *mapping =
            mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        require(mapping != MAP_FAILED, "mmap");
        /* Untouched, it would have no page table entry to remove and nothing to flush. */
        *(volatile char *)mapping = 1;
        require(munmap(mapping, MAPPING_BYTES) == 0, "munmap");
    }
}

const struct benchmark page_fault_benchmark = {
    .name = "page-fault",
    .prepare = map_region,
    .begin = note_faults,
    .run = fault_pages,
    .finish = check_faults,
};

const struct benchmark mmap_benchmark = {
    .name = "mmap", .begin = note_faults, .run = map_and_unmap, .finish = check_faults};
