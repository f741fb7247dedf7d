#include "base/value.h"

#include "base/buffer.h"
#include "base/work.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The table is too large for the processor's cache, and most values refer to one that few others do. So each
 * value has room for one lodger among those that refer to it, which is found there and not in the table. */
enum { MOST_HOSTS = 32 }; /* a value lodges with one of its first references, or with none */
enum { MOST_REFERENCES = (1 << 30) - 1 };

/* The hash is kept here too, so that a search touches no value but the one that it finds. */
struct cell {
    struct value_header *header;
    uint32_t hash;
};

/* Pointer equality needs one table for the whole process. */
static struct {
    struct cell *cells;
    size_t mask, count;
    size_t live;                       /* values, with the lodgers */
    VEC(struct value_header *) unheld; /* for the next sweep, though some have been retained since */
} table;

static void list_unheld(struct value_header *header)
{
    if (!header->listed_unheld)
        VEC_PUSH(table.unheld, header);
    header->listed_unheld = true;
}

static void grow_table(void)
{
    size_t mask = MAX(table.mask * 2 + 1, 1023);
    struct cell *cells = xcalloc(mask + 1, sizeof *cells);

    for (size_t old = 0; table.cells && old <= table.mask; old++) {
        if (!table.cells[old].header)
            continue;
        size_t at = table.cells[old].hash & mask;
        while (cells[at].header)
            at = (at + 1) & mask;
        cells[at] = table.cells[old];
    }
    free(table.cells);
    table.cells = cells;
    table.mask = mask;
}

/* Later cells move back into the hole, so that no search stops early. */
static void remove_from_table(const struct value_header *header)
{
    size_t mask = table.mask, hole = header->hash & mask;

    while (table.cells[hole].header != header)
        hole = (hole + 1) & mask;
    for (size_t at = (hole + 1) & mask; table.cells[at].header; at = (at + 1) & mask) {
        if (((at - table.cells[at].hash) & mask) >= ((at - hole) & mask)) {
            table.cells[hole] = table.cells[at];
            hole = at;
        }
    }
    table.cells[hole].header = NULL;
    table.count--;
}

static bool has_content(const struct value_header *header, uint32_t hash, const void *data, size_t size,
                        size_t ref_count)
{
    return header->hash == hash && header->size == size && header->ref_count == ref_count &&
           memcmp(header + 1, data, size) == 0;
}

static struct value_header *reference_at(const void *data, size_t index)
{
    const void *reference = ((const void *const *)data)[index];

    return reference ? value_header_of(reference) : NULL;
}

static struct value_header *make(uint32_t hash, const void *data, size_t size, size_t ref_count)
{
    /* Only a string can end without references, and it gets its NUL here. */
    struct value_header *header = xmalloc(sizeof *header + size + (ref_count == 0));

    *header =
        (struct value_header){.hash = hash, .size = (uint32_t)size, .ref_count = ref_count & MOST_REFERENCES};
    memcpy(header + 1, data, size);
    if (ref_count == 0)
        ((char *)(header + 1))[size] = '\0';
    for (size_t i = 0; i < ref_count; i++)
        value_retain(((const void **)(header + 1))[i]);
    table.live++;
    list_unheld(header);
    return header;
}

/* The cell that has the value, or the empty one where it belongs. */
static struct cell *find_cell(uint32_t hash, const void *data, size_t size, size_t ref_count)
{
    if (table.count >= table.mask / 4 * 3)
        grow_table();
    for (size_t at = hash & table.mask;; at = (at + 1) & table.mask) {
        struct cell *cell = &table.cells[at];
        if (!cell->header || (cell->hash == hash && has_content(cell->header, hash, data, size, ref_count)))
            return cell;
    }
}

static const void *lodge(struct value_header *host, struct value_header *lodger)
{
    host->lodger = lodger;
    lodger->lodges = true;
    return lodger + 1;
}

const void *value_intern(const void *data, size_t size, size_t ref_count)
{
    ASSERT(size > 0 && size < UINT32_MAX && ref_count <= MOST_REFERENCES);
    uint32_t hash = (uint32_t)XXH3_64bits(data, size);
    struct value_header *vacant = NULL;

    for (size_t i = 0; i < MIN(ref_count, MOST_HOSTS); i++) {
        struct value_header *host = reference_at(data, i);
        if (!host)
            continue;
        if (host->holders == 0) /* then no value refers to it yet */
            return lodge(host, make(hash, data, size, ref_count));
        if (!host->lodger)
            vacant = vacant ? vacant : host;
        else if (has_content(host->lodger, hash, data, size, ref_count))
            return host->lodger + 1;
    }

    struct cell *cell = find_cell(hash, data, size, ref_count);
    if (cell->header)
        return cell->header + 1;
    if (vacant)
        return lodge(vacant, make(hash, data, size, ref_count));
    *cell = (struct cell){make(hash, data, size, ref_count), hash};
    table.count++;
    return cell->header + 1;
}

const void *value_retain(const void *value)
{
    if (value)
        value_header_of(value)->holders++;
    return value;
}

void value_release(const void *value)
{
    if (!value)
        return;
    struct value_header *header = value_header_of(value);
    ASSERT(header->holders > 0);
    if (--header->holders == 0)
        list_unheld(header);
}

const void *value_exchange(const void *released, const void *retained)
{
    value_retain(retained);
    value_release(released);
    return retained;
}

void value_sweep(void)
{
    for (size_t swept = 1; table.unheld.count > 0; swept++) {
        if (swept % 1024 == 0)
            work_tick();
        struct value_header *header = table.unheld.items[--table.unheld.count];
        header->listed_unheld = false;
        if (header->holders > 0)
            continue;
        if (!header->lodges)
            remove_from_table(header);
        for (size_t i = 0; i < header->ref_count; i++) {
            struct value_header *host = reference_at(header + 1, i);
            if (host && host->lodger == header)
                host->lodger = NULL;
            value_release(((const void **)(header + 1))[i]);
        }
        table.live--;
        free(header);
    }
}

void value_prefetch(const void *value, unsigned depth)
{
    const struct value_header *header = value_header_of(value);

    if (depth == 0) {
        for (size_t line = 0; line < 3; line++)
            __builtin_prefetch((const void *)((uintptr_t)header + 64 * line));
        return;
    }
    for (size_t i = 0; i < MIN(header->ref_count, (size_t)MOST_HOSTS); i++) {
        if (((const void *const *)value)[i])
            value_prefetch(((const void *const *)value)[i], depth - 1);
    }
}

size_t value_count(void)
{
    return table.live;
}

atom atom_from_bytes(const char *text, size_t length)
{
    return length > 0 ? value_intern(text, length, 0) : NULL;
}

atom atom_from(const char *text)
{
    return text ? atom_from_bytes(text, strlen(text)) : NULL;
}

atom atom_format(const char *format, ...)
{
    AUTO(buffer) text = {0};
    va_list args;

    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    return atom_from_bytes(text.data, text.length);
}

int atom_compare(atom a, atom b)
{
    return a == b ? 0 : strcmp(atom_text(a), atom_text(b));
}

int atoms_compare(const void *a, const void *b)
{
    return atom_compare(*(const atom *)a, *(const atom *)b);
}

const void *list_from(const void *items, size_t count)
{
    return count > 0 ? value_intern(items, count * sizeof(void *), count) : NULL;
}

bool list_has(const void *list, const void *item)
{
    for (size_t i = 0; list && i < list_count(list); i++) {
        if (((const void *const *)list)[i] == item)
            return true;
    }
    return false;
}

const void *list_with(const void *list, const void *item)
{
    struct pointers items = {0};

    for (size_t i = 0; list && i < list_count(list); i++)
        pointers_add(&items, ((const void *const *)list)[i]);
    pointers_add(&items, item);
    return pointers_to_list(&items);
}

void pointers_add(struct pointers *pointers, const void *item)
{
    VEC_PUSH(*pointers, item);
}

bool pointers_has(const struct pointers *pointers, const void *item)
{
    VEC_EACH (known, *pointers) {
        if (*known == item)
            return true;
    }
    return false;
}

const void *pointers_to_list(struct pointers *pointers)
{
    const void *list = list_from(pointers->items, pointers->count);

    pointers_free(pointers);
    return list;
}

void pointers_free(struct pointers *pointers)
{
    VEC_FREE(*pointers);
}

void pointers_release(struct pointers *values)
{
    VEC_EACH (value, *values)
        value_release(*value);
    pointers_free(values);
}

const void *list_without(const void *list, const void *item)
{
    struct pointers kept = {0};

    for (size_t i = 0; i < list_count(list); i++) {
        if (((const void *const *)list)[i] != item)
            pointers_add(&kept, ((const void *const *)list)[i]);
    }
    return pointers_to_list(&kept);
}
