/* storage_index.h: who uses which claim and disk, which volumes are on offer, and what each node has
 * attached. */
#pragma once
#include "engine/counts.h"
#include "engine/volume_offers.h"

struct storage_index {
    const struct map *objects; /* the cluster's, by kind */
    struct nodes *nodes;

    struct ledger claim_users; /* by (namespace, claim) */
    struct ledger disk_users;  /* of inline disks, by handle */
    struct volume_offers offers;
    struct multimap promised_volumes;  /* by (namespace, claim) */
    struct multimap capacities;        /* by class */
    struct map capacity_reaches;       /* likewise, for the test matches_labels */
    struct multimap volume_dependents; /* claims and attachments, by volume */
    struct multimap attachments_by_node;
};

void storage_index_count(struct storage_index *index, const void *object, int sign); /* ignores other kinds */
void storage_index_count_pod(struct storage_index *index, struct host *host, const struct pod *pod, int sign);
void storage_index_forget(struct host *host); /* what it has attached */
bool storage_index_is_empty(const struct storage_index *index);

/* Adds to `disks` each disk, once, that the pod needs a CSI driver to attach. A claim without a volume stands
 * for the one that will be made. */
void storage_index_pod_disks(const struct storage_index *index, const struct pod *pod,
                             struct pointers *disks);

/* Whether the disk counts against its driver's limit on a node. */
bool disk_counts_on(const struct disk *disk, const struct csi_node *csi_node);

/* Counts the node's VolumeAttachments under (driver, handle). */
void storage_index_find_attachments(const struct storage_index *index, const struct host *host,
                                    struct map *disks);

const struct attached *storage_index_attached(const struct storage_index *index, struct host *host);
