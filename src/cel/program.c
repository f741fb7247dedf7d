#include "cel/program.h"

#include "cel/evaluator.h"
#include "cel/parser.h"
#include "cel/unicode.h"

enum { LENGTH_LIMIT = 10 << 10 }; /* the API server's */
enum { BLOCK_BYTES = 8 << 10 };

bool cel_program_compile(struct cel_program *program, const char *text,
                         const struct cel_environment *environment, struct error *err)
{
    size_t length = strnlen(text, LENGTH_LIMIT + 1);

    if (length > LENGTH_LIMIT)
        return error_set(err, "the expression is longer than %d bytes", LENGTH_LIMIT);
    program->arena.block_bytes = BLOCK_BYTES;
    program->text = arena_copy(&program->arena, text, length);

    struct cel_source source = {.text = program->text, .arena = &program->arena, .err = err};
    size_t valid = utf8_valid_length(text, length);
    if (valid < length)
        cel_refuse(&source, valid, "the expression is not UTF-8");
    else if ((program->root = cel_parse(&source)))
        program->type = cel_check(&source, environment, program->root, &program->needs);
    return !source.failed;
}

void cel_program_free(struct cel_program *program)
{
    VEC_EACH (pattern, program->needs.patterns)
        pattern_free(*pattern);
    VEC_FREE(program->needs.patterns);
    arena_free(&program->arena);
}

struct datum cel_program_run(const struct cel_program *program, struct cel_run *run, cel_binder *bind,
                             const void *context)
{
    run->arena.block_bytes = BLOCK_BYTES;
    if (setjmp(run->stop))
        return (struct datum){
            .kind = DATUM_ERROR, .length = (uint32_t)strlen(run->stopped_by), .text = run->stopped_by};

    struct datum *slots = cel_alloc(run, program->needs.slot_count, sizeof *slots);
    struct datum bound = bind(run, slots, context);
    return bound.kind == DATUM_ERROR ? bound : cel_value_of(run, slots, program->root);
}
