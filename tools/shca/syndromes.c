// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The table of syndromes, which is generated from shca-abi.h.
 */
#include <strings.h>

#include "shcactl.h"

static const struct syndrome syndromes[] = {
#include "syndromes.inc"
};

const struct syndrome *find_syndrome(uintmax_t number, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(syndromes); i++)
		if (syndromes[i].number == number || !strcasecmp(syndromes[i].name, name))
			return &syndromes[i];
	return NULL;
}
