# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Draws performance.svg from speed.tsv, whose fields are the command, the column, and the
# figures of shca, rxe and siw.

# The size, and then the three figures times "factor", of the rows that match
rows(pattern, column, factor) = sprintf("< awk -F '\\t' '$1 ~ /%s/ && $2 == %d { \
	match($1, /[0-9]+/); print substr($1, RSTART, RLENGTH), $3 * %g, $4 * %g, $5 * %g }' \
	speed.tsv", pattern, column, factor, factor, factor)
name(i) = word("shca rdma_rxe siw", i)

set table $bandwidth
plot rows("ib_write_bw -s 8 ", 5, 8e6 / 2**20) using 1:2:3:4 with table
plot rows("write_bw|write_or_copy", 4, 1) using 1:2:3:4 with table
unset table

set terminal svg size 900, 380 background "white"
set output "performance.svg"
set multiplot layout 1, 2
set logscale xy
set grid
set key top left reverse Left
set style data linespoints
set xlabel "Message size"
set xrange [4:2**21]
set xtics ("8 B" 8, "256 B" 256, "4 KiB" 2**12, "64 KiB" 2**16, "1 MiB" 2**20)

set title "ib_write_bw" noenhanced
set ylabel "MiB/s"
plot for [i = 1:3] $bandwidth using 1:i + 1 linewidth 2 title name(i) noenhanced

set title "ib_send_lat, typical" noenhanced
set ylabel "Microseconds"
plot for [i = 1:3] rows("ib_send_lat", 5, 1) using 1:i + 1 linewidth 2 title name(i) noenhanced
unset multiplot
