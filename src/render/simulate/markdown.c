#include "render/simulate/markdown.h"

#include "render/output.h"
#include "wording/ruling.h"

#include <stdio.h>
#include <strings.h>

enum { ROWS_SHOWN = 20, ITEMS_SHOWN = 10, TEXT_BYTES = 600 };

/* A forge finds mentions, references and bare links after it has undone escapes. */
static bool may_start_a_link(const char *text, const char *at)
{
    return *at == '@' || *at == '#' || *at == '!' || (*at == ':' && at[1] != ' ') ||
           (*at == '.' && at - text >= 3 && strncasecmp(at - 3, "www", 3) == 0);
}

/* Whoever wrote the manifests or runs a pod chose this text, so none of it may become markup. */
static void add_text(struct buffer *out, const char *untrusted)
{
    AUTO(buffer) printable = {0};
    size_t limit = out->length + TEXT_BYTES;

    buffer_add_printable(&printable, atom_text(untrusted));
    for (const char *text = buffer_text(&printable), *at = text; *at; at++) {
        bool continues_a_character = ((unsigned char)*at & 0xc0) == 0x80;
        if (out->length >= limit && !continues_a_character) {
            buffer_add(out, "…");
            return;
        }
        if (strchr("\\`*_[]<>|~&#$", *at) || (at == text && strchr("-+", *at)))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *at);
        if (may_start_a_link(text, at))
            buffer_add(out, "&#8203;"); /* a space without width */
    }
}

static void add_rest(struct buffer *out, size_t count, size_t shown)
{
    if (count > shown)
        buffer_format(out, "\nAnd %zu more; `-o json` lists all.\n", count - shown);
}

static void add_faults(struct buffer *out, const struct ruling *ruling, struct setting *setting)
{
    if (ruling->faults.count > 0)
        buffer_add(out, "\n| Reason | Object | What happens | To mend it |\n|---|---|---|---|\n");
    for (size_t i = 0; i < MIN(ruling->faults.count, ROWS_SHOWN); i++) {
        const struct fault *fault = &ruling->faults.items[i];
        struct fault_advice advice = fault_advise(setting, fault);
        const char *const cells[] = {fault_reason_name(fault->reason), fault->object, advice.cause,
                                     advice.remedy};
        for (size_t cell = 0; cell < COUNT_OF(cells); cell++) {
            buffer_add(out, "| ");
            add_text(out, cells[cell]);
            buffer_add_char(out, ' ');
        }
        buffer_add(out, "|\n");
    }
    add_rest(out, ruling->faults.count, ROWS_SHOWN);
}

static void add_list(struct buffer *out, const char *title, const struct pointers *items)
{
    if (items->count > 0)
        buffer_format(out, "\n**%s**\n\n", title);
    for (size_t i = 0; i < MIN(items->count, ITEMS_SHOWN); i++) {
        buffer_add(out, "- ");
        add_text(out, items->items[i]);
        buffer_add_char(out, '\n');
    }
    add_rest(out, items->count, ITEMS_SHOWN);
}

void ruling_print_markdown(const struct ruling *ruling, struct setting *setting)
{
    AUTO(buffer) out = {0};

    print_warnings(setting);
    buffer_format(&out, "### %s\n", ruling_headline(ruling));
    add_faults(&out, ruling, setting);
    add_list(&out, "Not counted", &ruling->notes);
    add_list(&out, "Warnings", &setting->warnings.texts);
    fputs(out.data, stdout);
}
