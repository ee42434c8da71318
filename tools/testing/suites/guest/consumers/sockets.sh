# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# RDS and SMC-R.

echoes_data() {
	crosses capture "${0%/*}/consumers/sockets.py" "$1" "$CLIENT_ADDRESS" "$SERVER_ADDRESS"
}

protocol_check rds echoes_data rds
# SMC-R is defined for RoCE alone.
[[ $LINK != roce ]] || protocol_check smc echoes_data smc
