/* watch.h: listing and following the API server's collections. */
#pragma once
#include "kube/watch/frames.h"
#include "kube/watch/informer.h"
#include "kube/watch/listing.h"
#include "kube/watch/release_poll.h"
