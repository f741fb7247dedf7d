#include "base/value.h"

#include "base/buffer.h"
#include "base/work.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct header {
    uint32_t hash, size, holders;
    uint32_t ref_count : 31;
    uint32_t listed_unheld : 1;
};

/* The hash is kept here too, so that a search touches no value but the one that it finds. */
struct cell {
    struct header *header;
    uint32_t hash;
};

/* Pointer equality needs one table for the whole process. */
static struct {
    struct cell *cells;
    size_t mask, count;
    VEC(struct header *) unheld; /* for the next sweep, though some have been retained since */
} table;

static struct header *header_of(const void *value)
{
    return (struct header *)value - 1;
}

static void list_unheld(struct header *header)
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
static void remove_from_table(const struct header *header)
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

const void *value_intern(const void *data, size_t size, size_t ref_count)
{
    ASSERT(size > 0 && size < UINT32_MAX);
    if (table.count >= table.mask / 4 * 3)
        grow_table();

    uint32_t hash = (uint32_t)XXH3_64bits(data, size);
    size_t at = hash & table.mask;
    for (struct header *known; (known = table.cells[at].header); at = (at + 1) & table.mask) {
        if (table.cells[at].hash == hash && known->size == size && known->ref_count == ref_count &&
            memcmp(known + 1, data, size) == 0)
            return known + 1;
    }

    /* Only a string can end without references, and it gets its NUL here. */
    struct header *header = xmalloc(sizeof *header + size + (ref_count == 0));
    *header = (struct header){.hash = hash, .size = (uint32_t)size, .ref_count = ref_count & INT32_MAX};
    memcpy(header + 1, data, size);
    if (ref_count == 0)
        ((char *)(header + 1))[size] = '\0';
    for (size_t i = 0; i < ref_count; i++)
        value_retain(((const void **)(header + 1))[i]);
    table.cells[at] = (struct cell){header, hash};
    table.count++;
    list_unheld(header);
    return header + 1;
}

const void *value_retain(const void *value)
{
    if (value)
        header_of(value)->holders++;
    return value;
}

void value_release(const void *value)
{
    if (!value)
        return;
    struct header *header = header_of(value);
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
        struct header *header = table.unheld.items[--table.unheld.count];
        header->listed_unheld = false;
        if (header->holders > 0)
            continue;
        remove_from_table(header);
        for (size_t i = 0; i < header->ref_count; i++)
            value_release(((const void **)(header + 1))[i]);
        free(header);
    }
}

size_t value_count(void)
{
    return table.count;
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

size_t list_count(const void *list)
{
    return list ? header_of(list)->ref_count : 0;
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
