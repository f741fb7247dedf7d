#include "plan/packer/fill.h"

#include "base/work.h"

#include <math.h>

enum {
    WINDOW = 96, /* piles that one bin chooses from, however large the pool */
    EXCHANGE_LIMIT = 6,
    GUEST_LIMIT = 1024,
};

struct choice {
    const struct pile *pile;
    struct amounts pull; /* its appeal, for each unit of room that is left */
    double worth;        /* with its urgency and its luck */
    int32_t left;
};

struct filling {
    struct packer *packer;
    size_t dimensions;
    struct choice choices[WINDOW + 1];
    size_t choice_count;
    struct choice *guests[GUEST_LIMIT];
    size_t guest_count, anchored; /* the first `anchored` stay */
    struct amounts room;
    struct tags tags;
};

static bool tags_clash(const struct tags *a, const struct tags *b)
{
    uint64_t clash = 0;

    for (size_t w = 0; w < PACK_TAG_WORDS; w++)
        clash |= (a->borne[w] & b->shunned[w]) | (a->shunned[w] & b->borne[w]);
    return clash != 0;
}

static void tags_add(struct tags *tags, const struct tags *more)
{
    for (size_t w = 0; w < PACK_TAG_WORDS; w++) {
        tags->borne[w] |= more->borne[w];
        tags->shunned[w] |= more->shunned[w];
    }
}

/* For a unit of an item and a unit of room left. A resource weighs as much as the pool is short of it. */
static struct amounts weights_for(const struct filling *filling)
{
    struct amounts weights = {0};

    for (size_t d = 0; d < filling->dimensions; d++) {
        double room = filling->room.of[d];
        weights.of[d] = room > 0 ? filling->packer->loose.of[d] / (room * room * room) : 0;
    }
    return weights;
}

/* An item appeals as far as it is large, and is shaped like the room that is left. */
static void offer(struct filling *filling, int32_t index, const struct amounts *weights, double noise)
{
    const struct pile_state *state = &filling->packer->piles[index];
    struct choice *choice = &filling->choices[filling->choice_count++];
    double favour = state->urgency * (1 + noise * packer_chance(filling->packer));

    *choice = (struct choice){.pile = &filling->packer->problem->piles.items[index],
                              .worth = state->worth * favour,
                              .left = state->loose};
    for (size_t d = 0; d < filling->dimensions; d++)
        choice->pull.of[d] = choice->pile->size.of[d] * weights->of[d];

    double length = sqrt(amounts_dot(&choice->pull, &choice->pile->size, filling->dimensions));
    double scale = favour / sqrt(length);
    for (size_t d = 0; d < filling->dimensions; d++)
        choice->pull.of[d] *= scale;
}

/* A large pool is sampled at even steps, so that there are items of every size. */
static void gather_choices(struct filling *filling, int32_t site, int32_t anchor, double noise)
{
    struct packer *packer = filling->packer;
    const struct amounts weights = weights_for(filling);
    size_t step = packer->pool.count / WINDOW + 1, start = random_below(&packer->random, step);

    if (anchor != PACK_NONE)
        offer(filling, anchor, &weights, noise);
    for (size_t pass = 0; pass < MIN(step, 8) && filling->choice_count < WINDOW / 2; pass++) {
        for (size_t i = (start + pass) % step; i < packer->pool.count; i += step) {
            int32_t index = packer->pool.items[i];
            const struct pile *pile = &packer->problem->piles.items[index];
            if (index != anchor && filling->choice_count <= WINDOW && bitset_has(pile->sites, (size_t)site) &&
                amounts_fit(&pile->size, &filling->room, filling->dimensions))
                offer(filling, index, &weights, noise);
        }
        packer->work += 4 * (int64_t)(packer->pool.count / step + 1);
    }
}

static void admit(struct filling *filling, struct choice *choice)
{
    filling->guests[filling->guest_count++] = choice;
    choice->left--;
    amounts_add(&filling->room, &choice->pile->size, -1, filling->dimensions);
    tags_add(&filling->tags, &choice->pile->tags);
}

static void add_greedily(struct filling *filling)
{
    struct choice *open[WINDOW + 1];
    size_t count = filling->choice_count;

    work_tick();
    for (size_t i = 0; i < count; i++)
        open[i] = &filling->choices[i];
    while (count > 0 && filling->guest_count < GUEST_LIMIT) {
        struct choice *best = NULL;
        double best_appeal = 0;
        size_t kept = 0;

        filling->packer->work += (int64_t)count;
        for (size_t i = 0; i < count; i++) {
            struct choice *choice = open[i];
            if (choice->left == 0 || !amounts_fit(&choice->pile->size, &filling->room, filling->dimensions) ||
                tags_clash(&choice->pile->tags, &filling->tags))
                continue;
            double appeal = amounts_dot(&choice->pull, &filling->room, filling->dimensions);
            open[kept++] = choice;
            if (!best || appeal > best_appeal) {
                best = choice;
                best_appeal = appeal;
            }
        }
        count = kept;
        if (best)
            admit(filling, best);
    }
}

static struct tags tags_without(const struct filling *filling, size_t position)
{
    struct tags tags = {0};

    for (size_t i = 0; i < filling->guest_count; i++) {
        if (i != position)
            tags_add(&tags, &filling->guests[i]->pile->tags);
    }
    return tags;
}

/* Gives one guest's place to the loose item that adds the most worth. Returns whether any does. */
static bool exchange(struct filling *filling)
{
    struct choice *best = NULL;
    size_t position = 0;
    double best_gain = 0;

    for (size_t i = filling->anchored; i < filling->guest_count; i++) {
        const struct choice *guest = filling->guests[i];
        struct amounts room = filling->room;

        if (i > filling->anchored && guest == filling->guests[i - 1])
            continue;
        amounts_add(&room, &guest->pile->size, 1, filling->dimensions);
        filling->packer->work += (int64_t)filling->choice_count / 2 + 1;
        for (struct choice *choice = filling->choices; choice < filling->choices + filling->choice_count;
             choice++) {
            if (choice->worth - guest->worth <= best_gain || choice->left == 0 ||
                !amounts_fit(&choice->pile->size, &room, filling->dimensions))
                continue;
            const struct tags others = tags_without(filling, i);
            if (!tags_clash(&choice->pile->tags, &others)) {
                best = choice;
                position = i;
                best_gain = choice->worth - guest->worth;
            }
        }
    }
    if (!best)
        return false;
    filling->tags = tags_without(filling, position);
    filling->guests[position]->left++;
    amounts_add(&filling->room, &filling->guests[position]->pile->size, 1, filling->dimensions);
    filling->guests[position] = filling->guests[--filling->guest_count];
    admit(filling, best);
    return true;
}

struct bin bin_fill(struct packer *packer, int32_t site, int32_t anchor, double noise)
{
    const struct pack_problem *problem = packer->problem;
    struct filling filling; /* too large to zero each time */
    struct bin bin = {.site = site};

    filling.packer = packer;
    filling.dimensions = problem->dimensions;
    filling.choice_count = filling.guest_count = 0;
    filling.anchored = anchor != PACK_NONE;
    filling.room = problem->sites.items[site].room;
    filling.tags = (struct tags){0};
    gather_choices(&filling, site, anchor, noise);
    if (anchor != PACK_NONE)
        admit(&filling, &filling.choices[0]);
    add_greedily(&filling);
    for (int i = 0; i < EXCHANGE_LIMIT && exchange(&filling); i++)
        add_greedily(&filling);
    VEC_RESERVE(bin.guests, filling.guest_count);
    for (size_t i = 0; i < filling.guest_count; i++) {
        int32_t pile = (int32_t)(filling.guests[i]->pile - problem->piles.items);
        VEC_PUSH(bin.guests, pile);
        bin.worth += packer->piles[pile].worth;
    }
    return bin;
}
