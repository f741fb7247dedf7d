/* auth.h: kube-scheduler's delegated authentication and authorisation. It asks the API server who holds a
 * token (TokenReview) and what they may do (SubjectAccessReview). When it cannot tell, it refuses. */
#pragma once
#include "io/serve/serve.h"
#include "kube/auth/options.h"
#include "kube/rights.h"

/* Makes the hook for server_new_secure. If a failed lookup of client authorities is not tolerated, this runs
 * the loop until the lookup has ended. */
bool auth_new(struct loop *loop, const struct auth_options *options, struct authorizer *authorizer,
              struct error *err);

/* Fails if auth_new would. Adds the rights that the reviews lack to `missing`, which is retained. Runs the
 * loop. */
bool auth_check(struct loop *loop, const struct auth_options *options, LIST(right) *missing,
                struct error *err);
