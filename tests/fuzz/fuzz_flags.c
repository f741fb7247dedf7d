/* Any lines as the scheduler's arguments. */
#include "base/buffer.h"
#include "cli/schedule/flags.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(buffer) text = {0};
    AUTO(arguments) arguments = {0};
    AUTO(schedule_options) options = {0};
    VEC(char *) argv = {0};
    struct error err;

    buffer_append(&text, data, size);
    buffer_add_char(&text, '\n');
    for (char *rest = text.data; rest;)
        VEC_PUSH(argv, strsep(&rest, "\n"));
    /* With --config it would open whatever path it had made up. */
    if (flags_parse(schedule_flag_groups, &options, (int)argv.count - 1, argv.items, &arguments, &err) &&
        !flag_given(&arguments, "config"))
        schedule_options_finish(&options, &arguments, &err);
    VEC_FREE(argv);
    value_sweep();
    return 0;
}
