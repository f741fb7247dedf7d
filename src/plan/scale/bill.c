#include "plan/scale/bill.h"

#include "model/prices.h"
#include "plan/scale/pricing.h"

static void add_up_group(const struct scale_options *options, struct group_plan *plan, struct bill *bill)
{
    int32_t unregistered = plan->upcoming - plan->counts.booting;

    plan->cost = unregistered * plan->price;
    bill->unpriced += plan->price > 0 ? 0 : unregistered;
    VEC_EACH (member, plan->group->members) {
        if (!member->node || member->node->meta->deletion_s ||
            (member->machine && member->machine->meta->deleting))
            continue;
        double price = price_of(options->prices, plan->group, member->node);
        plan->cost += price;
        bill->unpriced += price == 0;
    }
    bill->known |= plan->price > 0 || plan->cost > 0;
    bill->before += plan->cost;
}

void scale_add_up_bill(const struct scale_options *options, struct scale_plan *plan)
{
    struct bill bill = {0};
    double growth = 0;

    VEC_EACH (group, plan->groups)
        add_up_group(options, group, &bill);
    VEC_EACH (verdict, plan->verdicts)
        bill.saving += verdict->kept ? 0 : verdict->price;
    VEC_EACH (purchase, plan->purchases) {
        bill.unpriced += purchase->group->price == 0;
        if (purchase->swap)
            bill.saving -= purchase->group->price;
        else
            growth += purchase->group->price;
    }
    bill.after = bill.before + growth - bill.saving;
    if (bill.after < bill.before * 1e-9) /* what rounding leaves of a fleet that all goes */
        bill.after = 0;
    plan->bill = bill;
    scale_warn_of_unpriced(options, plan);
}
