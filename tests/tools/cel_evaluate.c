/* Evaluates expressions for tests/lab/cel_conformance.py. Each line of input is a case: "checked" or
 * "unchecked", the expression, and a name and an expression for each variable, with spaces between them.
 * Expressions are in hex. Each line of output is the result in JSON, as [type, value]. */
#include "cel/program.h"

#include <inttypes.h>
#include <stdio.h>

enum { VARIABLE_LIMIT = 8 };

static void print_hex(const char *text, size_t length)
{
    putchar('"');
    for (size_t i = 0; i < length; i++)
        printf("%02x", (unsigned char)text[i]);
    putchar('"');
}

static void print_datum(struct datum datum)
{
    printf("[\"%s\",", datum_kind_name(datum.kind));
    if (datum.kind == DATUM_BOOL) {
        printf("%s", datum.truth ? "true" : "false");
    } else if (datum.kind == DATUM_INT) {
        printf("%" PRId64, datum.integer);
    } else if (datum.kind == DATUM_UINT) {
        printf("%" PRIu64, datum.natural);
    } else if (datum.kind == DATUM_DOUBLE) {
        printf("\"%a\"", datum.real);
    } else if (datum.kind == DATUM_STRING || datum.kind == DATUM_BYTES || datum.kind == DATUM_ERROR) {
        print_hex(datum.text, datum.length);
    } else if (datum.kind == DATUM_TYPE) {
        printf("\"%s\"", datum_kind_name(datum.type));
    } else if (datum.kind == DATUM_LIST || datum.kind == DATUM_MAP) {
        putchar('[');
        for (size_t i = 0; i < (datum.kind == DATUM_MAP ? 2 : 1) * datum.length; i++) {
            printf("%s", i ? "," : "");
            print_datum(datum.items[i]);
        }
        putchar(']');
    } else {
        printf("null");
    }
    putchar(']');
}

static const char *from_hex(char *word)
{
    size_t length = strlen(word) / 2;

    for (size_t i = 0; i < length; i++)
        word[i] = (char)strtol((const char[]){word[2 * i], word[2 * i + 1], '\0'}, NULL, 16);
    word[length] = '\0';
    return word;
}

struct bindings {
    struct cel_variable variables[VARIABLE_LIMIT];
    struct cel_program programs[VARIABLE_LIMIT];
    struct datum values[VARIABLE_LIMIT];
    size_t count;
};

static struct datum bind(struct cel_run *run, struct datum *variables, const void *context)
{
    const struct bindings *bindings = context;

    (void)run;
    for (size_t i = 0; i < bindings->count; i++)
        variables[i] = bindings->values[i];
    return datum_bool(true);
}

static void answer(char *line)
{
    enum cel_rigour rigour = strcmp(strsep(&line, " "), "checked") ? CEL_WITHOUT_TYPES : CEL_AS_SPECIFIED;
    const char *text = from_hex(strsep(&line, " "));
    AUTO(cel_run) run = {0};
    AUTO(cel_program) program = {0};
    static const struct bindings none;
    struct bindings bindings = {0};
    struct error err;

    for (; line; bindings.count++) {
        struct cel_program *value = &bindings.programs[bindings.count];
        const char *name = strsep(&line, " ");
        ASSERT(line && bindings.count < VARIABLE_LIMIT);
        ASSERT(cel_program_compile(value, from_hex(strsep(&line, " ")),
                                   &(struct cel_environment){.rigour = CEL_AS_SPECIFIED}, &err));
        bindings.variables[bindings.count] = (struct cel_variable){name, value->type};
        bindings.values[bindings.count] = cel_program_run(value, &run, bind, &none);
    }
    if (cel_program_compile(&program, text,
                            &(struct cel_environment){bindings.variables, bindings.count, rigour}, &err)) {
        print_datum(cel_program_run(&program, &run, bind, &bindings));
    } else {
        printf("[\"refusal\",");
        print_hex(err.text, strlen(err.text));
        putchar(']');
    }
    putchar('\n');
    for (size_t i = 0; i < bindings.count; i++)
        cel_program_free(&bindings.programs[i]);
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        answer(line);
    }
    free(line);
    return 0;
}
