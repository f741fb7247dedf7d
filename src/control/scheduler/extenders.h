/* extenders.h: calls to HTTP extenders. Their replies come from Go, which ignores the case of keys. */
#pragma once
#include "codec/format/format.h"
#include "io/http.h"
#include "model/profile.h"

struct extender_link {
    const struct extender *settings;
    struct http *http;
    struct extenders *all;
};

struct extenders {
    VEC(struct extender_link) links; /* in calling order */
    size_t in_flight;
};

struct extenders *extenders_new(struct loop *loop, const struct config *config, struct error *err);
void extenders_free(struct extenders *extenders); /* takes NULL; cancel its calls first */
size_t extenders_in_flight(const struct extenders *extenders);

bool extender_manages(const struct extender *settings, const struct pod *pod);
bool extenders_advise_on(const struct extenders *extenders,
                         const struct pod *pod); /* filter, prioritize or preempt */
struct extender_link *extenders_binder(const struct extenders *extenders,
                                       const struct pod *pod); /* or NULL */

struct extender_reply {
    /* `failure` is NULL unless there is no usable answer, or the answer has an Error. The call has ended by
     * then. */
    void (*done)(void *context, struct doc *answer, const char *failure);
    bool (*may_send)(void *context); /* optional, as in http.h */
    void *context;
};

struct extender_call;

struct extender_call *extender_post(struct extender_link *link, atom verb, const struct buffer *body,
                                    struct extender_reply reply);
struct extender_call *extender_bind(struct extender_link *link, const struct pod *placed,
                                    struct extender_reply reply);
void extender_cancel(struct extender_call *call); /* takes NULL */

struct doc *answer_get(const struct doc *map, const char *key); /* NULL if it is absent or null */
atom answer_atom(const struct doc *map, const char *key);
