/* volume_offer_labels.h: an offer's volumes by label, for the claims that have a selector. volume_offers.c
 * keeps them. */
#pragma once
#include "model/labels.h"

struct volume_offer;

/* Adds offers that between them have, once each, all the volumes of `offer` that the selector can match. They
 * last until a volume changes. */
void volume_offer_narrow(struct volume_offer *offer, const struct selector *selector, struct pointers *parts);
