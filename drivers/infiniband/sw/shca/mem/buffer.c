// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Which local buffers of a check's WRs overlap, and which of them the device has written to.
 */
#include "mem/buffer.h"

/* Benchmarks post one buffer thousands of times, so a search gives up after this many overlaps. */
#define MAX_VISITS	256

/**
 * struct search - a walk over the buffers of one tree that overlap a range
 * @tree: the tree
 * @range: the range
 * @node: the latest node, or NULL before the first. It stays set if the walk has given up.
 * @visits: how many nodes have been visited
 */
struct search {
	struct rb_root_cached *tree;
	const struct shca_user_range *range;
	struct interval_tree_node *node;
	unsigned int visits;
};

/* Returns the next buffer of the range's address space, or NULL at the end of the walk. */
static struct shca_buffer *next_overlap(struct search *search)
{
	unsigned long first = search->range->first, last = search->range->last;

	while (search->visits++ < MAX_VISITS) {
		search->node = search->node ? interval_tree_iter_next(search->node, first, last) :
					      interval_tree_iter_first(search->tree, first, last);
		if (!search->node)
			break;
		if (container_of(search->node, struct shca_buffer, node)->mm == search->range->mm)
			return container_of(search->node, struct shca_buffer, node);
	}
	return NULL;
}

static bool is_fenced_from(const struct shca_buffer *later, const struct shca_buffer *earlier)
{
	return later->qp == earlier->qp && later->nr_fences != earlier->nr_fences;
}

/*
 * Adds @buffer, which covers @range. Returns whether an earlier WR writes to any of those bytes
 * with no fence in between, and in that case copies that WR's buffer to @writer.
 */
bool shca_buffer_add(struct shca_buffers *buffers, struct shca_buffer *buffer,
		     const struct shca_user_range *range, struct shca_buffer *writer)
{
	struct search writers = { &buffers->trees[true], range };
	struct shca_buffer *other;

	buffer->mm = range->mm;
	buffer->node.start = range->first;
	buffer->node.last = range->last;

	spin_lock(&buffers->lock);
	do
		other = next_overlap(&writers);
	while (other && is_fenced_from(buffer, other));
	if (other)
		*writer = *other;
	buffer->epoch = buffers->epoch;
	interval_tree_insert(&buffer->node, &buffers->trees[buffer->writes]);
	spin_unlock(&buffers->lock);
	return other;
}

/* Does nothing if @buffer has not been added. */
void shca_buffer_remove(struct shca_buffers *buffers, struct shca_buffer *buffer)
{
	if (!buffer->mm)
		return;

	spin_lock(&buffers->lock);
	interval_tree_remove(&buffer->node, &buffers->trees[buffer->writes]);
	spin_unlock(&buffers->lock);
}

/* Whether a change to @buffer can be the work of the device, or of libmlx5 on its behalf */
bool shca_buffer_may_be_overwritten(struct shca_buffers *buffers, const struct shca_buffer *buffer)
{
	unsigned int i;
	bool may;

	spin_lock(&buffers->lock);
	may = buffer->is_overwritten || buffer->epoch != buffers->epoch || buffers->nr_writing;
	for (i = 0; i < ARRAY_SIZE(buffers->scattered); i++)
		may |= buffers->scattered[i][0] <= buffer->node.last &&
		       buffers->scattered[i][1] >= buffer->node.start;
	spin_unlock(&buffers->lock);
	return may;
}

/* Whether a WR in flight may read or write any byte of @range */
bool shca_buffers_use(struct shca_buffers *buffers, const struct shca_user_range *range)
{
	struct search readers = { &buffers->trees[false], range };
	struct search writers = { &buffers->trees[true], range };

	spin_lock(&buffers->lock);
	next_overlap(&readers);
	next_overlap(&writers);
	spin_unlock(&buffers->lock);
	return readers.node || writers.node;
}

void shca_buffers_begin_write(struct shca_buffers *buffers)
{
	spin_lock(&buffers->lock);
	buffers->nr_writing++;
	spin_unlock(&buffers->lock);
}

/*
 * Marks the buffers in @range, or all buffers if @range is NULL. That must wait until the end of
 * the write, because a WR can be posted while the write runs.
 */
void shca_buffers_end_write(struct shca_buffers *buffers, const struct shca_user_range *range)
{
	struct search readers = { &buffers->trees[false], range };
	struct shca_buffer *reader;

	spin_lock(&buffers->lock);
	while (range && (reader = next_overlap(&readers)))
		reader->is_overwritten = true;
	if (!range || readers.node)
		buffers->epoch++;
	buffers->nr_writing--;
	spin_unlock(&buffers->lock);
}

/* Remembers that libmlx5 will copy a message from a CQE to @range, whenever the program polls. */
void shca_buffers_note_scattered(struct shca_buffers *buffers, const struct shca_user_range *range)
{
	unsigned long *entry;

	spin_lock(&buffers->lock);
	entry = buffers->scattered[buffers->next_scattered++ % ARRAY_SIZE(buffers->scattered)];
	entry[0] = range->first;
	entry[1] = range->last;
	spin_unlock(&buffers->lock);
}
