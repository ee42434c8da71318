// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Which local buffers of a check's WRs overlap, and which of them the device has written to.
 */
#include "mem/buffer.h"

#define MAX_BUFFERS	SZ_256K

/* Benchmarks post one buffer thousands of times, so a search gives up after this many overlaps. */
#define MAX_VISITS	256

#define for_each_overlap(buffer, tree, range, visits)						\
	for ((visits) = 0, (buffer) = first_overlap(tree, range);				\
	     (buffer) && (visits) < MAX_VISITS; (visits)++, (buffer) = next_overlap(buffer, range))

static struct shca_buffer *buffer_of(struct interval_tree_node *node)
{
	return node ? container_of(node, struct shca_buffer, node) : NULL;
}

static struct shca_buffer *first_overlap(struct rb_root_cached *tree,
					 const struct shca_user_range *range)
{
	return buffer_of(interval_tree_iter_first(tree, range->first, range->last));
}

static struct shca_buffer *next_overlap(struct shca_buffer *buffer,
					const struct shca_user_range *range)
{
	return buffer_of(interval_tree_iter_next(&buffer->node, range->first, range->last));
}

bool shca_buffers_have_space(const struct shca_buffers *buffers)
{
	return READ_ONCE(buffers->count) < MAX_BUFFERS;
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
	struct shca_buffer *other;
	bool conflicts = false;
	unsigned int visits;

	buffer->mm = range->mm;
	buffer->node.start = range->first;
	buffer->node.last = range->last;

	spin_lock(&buffers->lock);
	for_each_overlap(other, &buffers->trees[true], range, visits) {
		conflicts = other->mm == range->mm && !is_fenced_from(buffer, other);
		if (conflicts) {
			*writer = *other;
			break;
		}
	}
	buffer->epoch = buffers->epoch;
	interval_tree_insert(&buffer->node, &buffers->trees[buffer->writes]);
	WRITE_ONCE(buffers->count, buffers->count + 1);
	spin_unlock(&buffers->lock);
	return conflicts;
}

/* Does nothing if @buffer has not been added. */
void shca_buffer_remove(struct shca_buffers *buffers, struct shca_buffer *buffer)
{
	if (!buffer->mm)
		return;

	spin_lock(&buffers->lock);
	interval_tree_remove(&buffer->node, &buffers->trees[buffer->writes]);
	WRITE_ONCE(buffers->count, buffers->count - 1);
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
	struct shca_buffer *other = NULL;
	unsigned int i, visits;

	spin_lock(&buffers->lock);
	for (i = 0; !other && i < ARRAY_SIZE(buffers->trees); i++)
		for_each_overlap(other, &buffers->trees[i], range, visits)
			if (other->mm == range->mm)
				break;
	spin_unlock(&buffers->lock);
	return other;
}

void shca_buffers_begin_write(struct shca_buffers *buffers)
{
	spin_lock(&buffers->lock);
	buffers->nr_writing++;
	spin_unlock(&buffers->lock);
}

/* Marks the buffers only after the write, because a WR can be posted while the write runs. */
void shca_buffers_end_write(struct shca_buffers *buffers, const struct shca_user_range *range)
{
	struct shca_buffer *reader;
	unsigned int visits;

	spin_lock(&buffers->lock);
	for_each_overlap(reader, &buffers->trees[false], range, visits)
		reader->is_overwritten |= reader->mm == range->mm;
	if (reader)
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
