#include "cel/cel.h"
#include "cel/device.h"
#include "cel/lexer.h"
#include "cel/program.h"

struct term {
    const struct expr *expr;
    const char *text;
};

struct cel_selector {
    struct cel_program program;
    VEC(struct term) terms;
};

/* Blanks and comments between tokens become one space, and so does a line break within a string. */
static const char *one_line(struct cel_program *program, const struct expr *expr)
{
    struct error unused;
    struct cel_source source = {.text = program->text, .arena = &program->arena, .err = &unused};
    AUTO(buffer) line = {0};

    for (size_t at = expr->start; at < expr->end;) {
        struct cel_token token = cel_token_at(&source, at);
        if (token.start > at)
            buffer_add_char(&line, ' ');
        for (at = token.start; at < token.end; at++)
            buffer_append(&line, strchr("\r\n", program->text[at]) ? " " : &program->text[at], 1);
    }
    return arena_copy(&program->arena, line.data, line.length);
}

static void add_terms(struct cel_selector *selector, const struct expr *expr)
{
    if (expr->kind != EXPR_AND) {
        VEC_PUSH(selector->terms, (struct term){expr, one_line(&selector->program, expr)});
        return;
    }
    for (size_t i = 0; i < expr->count; i++)
        add_terms(selector, expr->operands[i]);
}

static bool compile(struct cel_program *program, const char *text, struct error *err)
{
    const struct cel_variable device = {"device", cel_simple_type(DATUM_DEVICE)};

    if (!cel_program_compile(program, text, &(struct cel_environment){&device, 1, CEL_AS_KUBERNETES}, err))
        return false;
    if (program->type->kind == DATUM_BOOL || program->type->kind == DATUM_DYN)
        return true;
    return error_set(err, "must evaluate to bool or the unknown type, not %s",
                     cel_type_text(&program->arena, program->type));
}

struct cel_selector *cel_compile(const char *text, struct error *err)
{
    struct cel_selector *selector = NEW(cel_selector);

    if (!compile(&selector->program, text, err)) {
        cel_selector_free(selector);
        return NULL;
    }
    add_terms(selector, selector->program.root);
    return selector;
}

void cel_selector_free(struct cel_selector *selector)
{
    if (!selector)
        return;
    cel_program_free(&selector->program);
    VEC_FREE(selector->terms);
    free(selector);
}

static struct datum bind_device(struct cel_run *run, struct datum *variables, const void *device)
{
    return variables[0] = cel_device_datum(run, device);
}

static void describe_non_bool(struct datum result, struct error *err)
{
    const char *type = datum_kind_name(result.kind);

    if (result.kind == DATUM_INT)
        error_set(err, "unsupported type conversion from 'int' to bool");
    else if (result.kind == DATUM_STRING)
        error_set(err, "unsupported native conversion from string to 'bool'");
    else
        error_set(err, "type conversion error from '%s' to 'bool'",
                  result.kind == DATUM_SEMVER ? "Semver" : type);
    error_wrap(err, "CEL result of type %s could not be converted to bool", type);
}

enum cel_verdict cel_evaluate_measured(const struct cel_selector *selector, const struct cel_device *device,
                                       uint64_t *effort, struct error *err)
{
    AUTO(cel_run) run = {0};
    struct datum result = cel_program_run(&selector->program, &run, bind_device, device);

    *effort = run.effort;
    if (result.kind == DATUM_BOOL)
        return result.truth ? CEL_TRUE : CEL_FALSE;
    if (result.kind == DATUM_ERROR)
        error_set(err, "%s", result.text);
    else
        describe_non_bool(result, err);
    return CEL_FAILED;
}

enum cel_verdict cel_evaluate(const struct cel_selector *selector, const struct cel_device *device,
                              struct error *err)
{
    return cel_evaluate_measured(selector, device, &(uint64_t){0}, err);
}

const char *cel_false_term(const struct cel_selector *selector, const struct cel_device *device)
{
    AUTO(cel_run) run = {0};

    if (!datum_is_false(cel_program_run(&selector->program, &run, bind_device, device)))
        return NULL;
    VEC_EACH (term, selector->terms) {
        if (term->expr == run.false_term || selector->terms.count == 1)
            return term->text;
    }
    return NULL;
}
