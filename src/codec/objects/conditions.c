#include "codec/objects/conditions.h"

struct doc *find_condition(struct doc *conditions, const char *type, const char *status)
{
    DOC_EACH (condition, conditions) {
        bool has_type = strcmp(atom_text(field_text(condition, "type", 1)), type) == 0;
        /* Without regard to case, since YAML turns an unquoted True into true. */
        if (strcasecmp(atom_text(field_text(condition, "status", 2)), status) == 0 && has_type)
            return condition;
    }
    return NULL;
}
