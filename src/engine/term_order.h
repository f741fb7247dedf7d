/* term_order.h: an order of placed pods' terms that depends only on what they say. */
#pragma once

/* For qsort, over pointers to whole terms: by topology key, and then by the pods that they concern. */
int placed_terms_compare(const void *a, const void *b);
