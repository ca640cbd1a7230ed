/* The dataset that repeating needs to know of. */
#pragma once

#include "ops/data/dataset.h"

extern const tfc_dataset_kind tfc_shuffle_dataset;
