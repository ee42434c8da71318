/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The MAD agent, as the module starts and stops it.
 */
#ifndef SHCA_AGENT_H
#define SHCA_AGENT_H

int shca_agent_init(void);
void shca_agent_exit(void);

#endif /* SHCA_AGENT_H */
