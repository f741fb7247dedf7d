#include "render/explain/explain.h"

#include "render/explain/json.h"
#include "render/explain/node.h"
#include "render/explain/text.h"
#include "render/terminal.h"

static void print_workload(const struct workload *workload, const struct sample *sample)
{
    print_text(STYLE_STRONG, "%s %s has %zu pod%s on nodes", kinds[workload->meta->kind].name,
               object_name(workload), sample->bound, plural(sample->bound));
    if (sample->placed + sample->pending == 0) {
        print_line(STYLE_STRONG, ", and lacks none.%s", sample->is_extra ? " If it had one more:" : "");
        return;
    }
    print_text(STYLE_STRONG, " and needs %zu more: %zu would be placed", sample->placed + sample->pending,
               sample->placed);
    if (sample->preempted > 0)
        print_text(STYLE_STRONG, " (preempting %zu)", sample->preempted);
    print_line(STYLE_STRONG, ". The %s:", sample->pending > 0 ? "first that would not" : "last of them");
}

static void write_workload(const struct workload *workload, const struct sample *sample, struct json *json)
{
    json_begin_object(json, "workload");
    json_string(json, "kind", kinds[workload->meta->kind].name);
    json_string(json, "name", object_name(workload));
    json_integer(json, "bound", (int64_t)sample->bound);
    json_integer(json, "placed", (int64_t)sample->placed);
    json_integer(json, "pending", (int64_t)sample->pending);
    json_integer(json, "preempted", (int64_t)sample->preempted);
    json_end_object(json);
}

static void write_answer(const struct setting *setting, const struct pod_answer *answer)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    if (answer->workload)
        write_workload(answer->workload, answer->sample, &json);
    explanation_write(answer->explanation, answer->suggestions, &json);
    end_result(&json, setting);
}

static void print_answer(const struct pod_answer *answer, const struct suggestions *suggestions)
{
    if (answer->workload)
        print_workload(answer->workload, answer->sample);
    if (answer->host)
        explanation_print_node(answer->explanation, suggestions, answer->host);
    else
        explanation_print(answer->explanation, suggestions);
}

static void show_answer(const struct setting *setting, const struct pod_answer *answer)
{
    bool has_placed = answer->workload && answer->sample->placed > 0;
    AUTO(transcript) transcript = {0};

    transcript_begin(&transcript);
    print_answer(answer, &(struct suggestions){0}); /* a page has them nearer its top */
    transcript_end();
    html_add_transcript(answer->page, &transcript);
    html_add_explanation(answer->page, answer->explanation, answer->suggestions);
    if (has_placed)
        html_add_outcome(answer->page, setting->cluster);
    html_print(answer->page, "berth explain", has_placed ? PAGE_SIMULATION : PAGE_REPORT, &setting->warnings);
}

void output_explanation(const struct setting *setting, enum output_format format,
                        const struct pod_answer *answer)
{
    if (format == OUTPUT_JSON) {
        write_answer(setting, answer);
        return;
    }
    print_warnings(setting);
    if (format == OUTPUT_HTML)
        show_answer(setting, answer);
    else
        print_answer(answer, answer->suggestions);
}
