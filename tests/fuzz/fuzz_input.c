/* A file of any bytes, through compression, archives, UTF-16, the JSON splitter and YAML, to the decoders. */
#include "codec/input/input.h"
#include "codec/objects/decode.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool decode(void *context, const struct input_object *object)
{
    enum kind kind = kind_find(object->api_version, object->kind);

    (void)context;
    return kind != KIND_COUNT && decode_object(kind, object->doc, &(struct decode_options){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(input) input = {.object = decode};
    struct error err = {.text = ""};
    int fd = memfd_create("input", 0);

    ASSERT(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    char *path = xformat("/proc/self/fd/%d", fd);
    ASSERT(input_read(&input, (const char *[]){path}, 1, &err) || strncmp(err.text, path, strlen(path)) == 0);
    free(path);
    close(fd);
    value_sweep();
    return 0;
}
