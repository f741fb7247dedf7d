/* ImageLocality: prefers nodes that have the pod's images. An image counts for less the fewer nodes have it,
 * so that pods do not pile onto the first node to pull it. */
#include "base/simd.h"
#include "engine/columns.h"
#include "engine/plugins/plugin.h"

static const double least_bytes = 23 << 20, most_bytes_per_container = 1000 << 20;

static const struct image *find_image(const struct node *node, atom name)
{
    EACH (image, node->images) {
        if (image->name == name)
            return image;
    }
    return NULL;
}

static bool test_image(const void *name, const struct node *node)
{
    return find_image(node, name) != NULL;
}

static void narrow_by_image(struct node_views *views, const void *name, struct bitset nodes)
{
    bitset_subtract(nodes, views->nodes->present);
    counts_mark(ledger_get(&views->nodes->images, name, NULL), nodes);
}

static const struct node_test has_image = {test_image, narrow_by_image};

VECTORISED static void add_bytes(double *sums, struct bitset having, double bytes)
{
    EACH_WORD (base, having) {
        uint64_t members = having.words[base / 64];
        for (uint64_t i = 0; i < 64; i++)
            sums[base + i] += members >> i & 1 ? bytes : 0;
    }
}

VECTORISED static void scale(const double *sums, double most_bytes, struct bitset nodes, int32_t *scores)
{
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            scores[slot] = to_score(MAX_SCORE * (sums[slot] - least_bytes) / (most_bytes - least_bytes));
    }
}

/* `sums` is NULL until some node has one of the images. */
static double *add_image(const struct attempt *attempt, atom name, double *sums)
{
    struct cluster *cluster = attempt->cluster;

    if (ledger_get(&cluster->nodes.images, name, NULL)->total == 0)
        return sums;
    struct bitset having = node_views_set(&cluster->views, &has_image, name);
    const struct image *image = find_image(attempt_host(attempt, bitset_next(having, 0))->node, name);
    double share = (double)bitset_count(having) / (double)cluster->nodes.count;
    sums = sums ? sums : arena_zeroed(attempt->arena, cluster->nodes.capacity, sizeof *sums);
    add_bytes(sums, having, (double)(int64_t)((double)image->bytes * share));
    return sums;
}

/* Init containers count from 1.30, and image volumes from 1.36, though they raise the ceiling only from 1.37.
 */
static int32_t score(struct attempt *attempt, int32_t *scores)
{
    const struct shape *shape = attempt->pod->shape;
    int release = features_release(&attempt->cluster->features);
    size_t counted = 0;
    double *sums = NULL;

    for (size_t i = release < 30 ? shape->init_containers : 0; i < list_count(shape->images); i++, counted++)
        sums = add_image(attempt, shape->images[i], sums);
    EACH (name, release >= 36 ? shape->volume_images : NULL) {
        sums = add_image(attempt, name, sums);
        counted += release >= 37;
    }
    if (!sums)
        return 0;
    scale(sums, most_bytes_per_container * (double)MAX(counted, 1), attempt->fits, scores);
    return SCORED_BY_NODE;
}

const struct plugin image_locality_plugin = {.score = score};
