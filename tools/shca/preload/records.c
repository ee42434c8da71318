// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The table that leads from a verbs object to what the library knows about it. Each record is one
 * allocation that owns nothing else.
 */
#include <stdlib.h>

#include "preload.h"

#define LOG_BUCKETS	12
#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct record *buckets[1 << LOG_BUCKETS];

/* A child must not inherit the lock from a thread that does not exist in the child. */
static void guard_forks(void)
{
	pthread_atfork(lock_records, unlock_records, unlock_records);
}

void lock_records(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, guard_forks);
	pthread_mutex_lock(&lock);
}

void unlock_records(void)
{
	pthread_mutex_unlock(&lock);
}

/* Returns the pointer to the record of @object, or else the NULL that ends its bucket. */
static struct record **link_to(enum record_kind kind, const void *object)
{
	struct record **link = &buckets[(uintptr_t)object * GOLDEN_RATIO >> (64 - LOG_BUCKETS)];

	while (*link && ((*link)->object != object || (*link)->kind != kind))
		link = &(*link)->next;
	return link;
}

void *find_record(enum record_kind kind, const void *object)
{
	return *link_to(kind, object);
}

/* Takes the record of @object out of the table and returns it, or returns NULL. */
void *remove_record(enum record_kind kind, const void *object)
{
	struct record **link = link_to(kind, object), *record = *link;

	if (record)
		*link = record->next;
	return record;
}

/* Any record that the table has for the same address is of an object that no longer exists. */
void insert_record(struct record *record)
{
	free(remove_record(record->kind, record->object));
	record->next = NULL;
	*link_to(record->kind, record->object) = record;
}

/* Adds a zeroed record of @size bytes. Returns NULL without memory; the object is then ignored. */
void *new_record(enum record_kind kind, const void *object, const struct ibv_context *context,
		 size_t size)
{
	int saved_errno = errno;
	struct record *record = calloc(1, size);

	errno = saved_errno;
	if (!record) {
		free(remove_record(kind, object));
		return NULL;
	}

	*record = (struct record) { .object = object, .context = context, .kind = kind };
	insert_record(record);
	return record;
}

/* The record stays valid for as long as the program may use @object. */
void *look_up(enum record_kind kind, const void *object)
{
	void *record;

	lock_records();
	record = find_record(kind, object);
	unlock_records();
	return record;
}

void free_records(const struct ibv_context *context)
{
	struct record **link, *record;

	lock_records();
	for (size_t i = 0; i < 1 << LOG_BUCKETS; i++) {
		for (link = &buckets[i]; (record = *link);) {
			if (record->context == context) {
				*link = record->next;
				free(record);
			} else {
				link = &record->next;
			}
		}
	}
	unlock_records();
}
