// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The running checks, the processes that each covers, and the reasons that each has kept.
 */
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/memcontrol.h>
#include <linux/sched/signal.h>

#include "compat/compat.h"
#include "diag/check.h"
#include "diag/fault.h"

/* The search for a process's check cannot sleep, so it must be bounded. */
#define MAX_GENERATIONS	1024
#define MAX_PLACES	1024
/* A finding with its path must fit in one netlink message. */
#define MAX_PATH	2048

/* A leaf lock, which protects changes to both tables, and the findings of all checks */
static DEFINE_SPINLOCK(checks_lock);
static DEFINE_HASHTABLE(by_root, 6);
static DEFINE_HASHTABLE(by_id, 6);
static unsigned int nr_checks;

static struct shca_check *find(u32 id)
{
	struct shca_check *check;

	lockdep_assert_held(&checks_lock);

	hash_for_each_possible(by_id, check, by_id, id)
		if (check->id == id)
			return check;
	return NULL;
}

static struct shca_check *find_running(u32 id)
{
	struct shca_check *check = find(id);

	return shca_check_is_running(check) ? check : NULL;
}

bool shca_check_runs(u32 id)
{
	unsigned long flags;
	bool runs;

	spin_lock_irqsave(&checks_lock, flags);
	runs = find_running(id);
	spin_unlock_irqrestore(&checks_lock, flags);
	return runs;
}

/* Starts a check of the current process and its descendants. Returns NULL without memory. */
struct shca_check *shca_check_start(u64 seed, u32 options, bool may_trace_all)
{
	struct shca_check *check;
	static u32 latest;

	check = kvzalloc(sizeof(*check), GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	if (!check)
		return NULL;

	kref_init(&check->holders);
	check->seed = seed;
	check->options = options;
	check->root = get_pid(task_tgid(current));
	check->user = current_euid();
	check->group = current_egid();
	check->may_trace_all = may_trace_all;
	check->memcg = get_mem_cgroup_from_mm(current->mm);
	spin_lock_init(&check->buffers.lock);
	mutex_init(&check->places_lock);
	INIT_LIST_HEAD(&check->places);

	spin_lock_irq(&checks_lock);
	do
		check->id = ++latest;
	while (!check->id || find(check->id));
	hash_add(by_id, &check->by_id, check->id);
	hash_add_rcu(by_root, &check->by_root, (unsigned long)check->root);
	WRITE_ONCE(nr_checks, nr_checks + 1);
	spin_unlock_irq(&checks_lock);
	return check;
}

static void free_check(struct kref *holders)
{
	struct shca_check *check = container_of(holders, struct shca_check, holders);
	struct shca_place *place, *next;

	spin_lock_irq(&checks_lock);
	hash_del(&check->by_id);
	spin_unlock_irq(&checks_lock);

	list_for_each_entry_safe(place, next, &check->places, entry)
		kfree(place);
	put_pid(check->root);
	mem_cgroup_put(check->memcg);
	mutex_destroy(&check->places_lock);
	kvfree_rcu(check, rcu);
}

/* Drops a reference, and may sleep. Does nothing if @check is NULL. */
void shca_check_put(struct shca_check *check)
{
	if (check)
		kref_put(&check->holders, free_check);
}

/* Ends a check, and drops the reference that shca_check_start() has returned. */
void shca_check_end(struct shca_check *check)
{
	spin_lock_irq(&checks_lock);
	hash_del_rcu(&check->by_root);
	WRITE_ONCE(nr_checks, nr_checks - 1);
	WRITE_ONCE(check->has_ended, true);
	spin_unlock_irq(&checks_lock);
	shca_check_put(check);
}

/* Returns the running check with the number @id and a reference, or NULL. */
struct shca_check *shca_check_get(u32 id)
{
	struct shca_check *check;

	spin_lock_irq(&checks_lock);
	check = find_running(id);
	if (check)
		kref_get(&check->holders);
	spin_unlock_irq(&checks_lock);
	return check;
}

/* Under RCU, returns the check of the current process or of its nearest ancestor, or NULL. */
static struct shca_check *find_inherited(void)
{
	struct task_struct *task = current;
	struct shca_check *check;
	unsigned int i;

	for (i = 0; i < MAX_GENERATIONS && task->pid; i++) {
		struct pid *process = task_tgid(task);

		hash_for_each_possible_rcu(by_root, check, by_root, (unsigned long)process)
			if (check->root == process)
				return check;
		if (!pid_alive(task))
			break;
		task = rcu_dereference(task->real_parent);
	}
	return NULL;
}

/* Whether the user who has started @check could also attach a debugger to the current process */
static bool may_cover(const struct shca_check *check)
{
	const struct cred *cred = current_cred();

	if (check->may_trace_all)
		return true;
	return uid_eq(check->user, cred->uid) && uid_eq(check->user, cred->euid) &&
	       uid_eq(check->user, cred->suid) && gid_eq(check->group, cred->gid) &&
	       gid_eq(check->group, cred->egid) && gid_eq(check->group, cred->sgid) &&
	       current->mm && shca_current_is_dumpable();
}

/* Returns the number of the check that covers the current process, or 0. */
u32 shca_current_check(void)
{
	const struct shca_check *check;

	if (likely(!READ_ONCE(nr_checks)) || !in_task())
		return 0;

	guard(rcu)();
	check = find_inherited();
	return check && may_cover(check) ? check->id : 0;
}

/* Whether @finding is from the same process, and from the same place or else the same object */
static bool is_repeated_by(const struct shca_finding *finding, const struct shca_owner *owner,
			   const struct shca_subject *subject, const struct shca_place *place,
			   const char *sentence)
{
	if (finding->pid != owner->pid || finding->request.place != place)
		return false;
	if (place)
		return true;
	return finding->type == subject->type && finding->id == subject->id &&
	       (subject->type || !strcmp(finding->sentence, sentence));
}

static void record(struct shca_check *check, const struct shca_log *log,
		   const struct shca_owner *owner, const struct shca_subject *subject,
		   enum shca_syndrome syndrome, struct shca_request request, const char *sentence)
{
	struct shca_finding *finding = check->findings[shca_reason(syndrome) - shca_reasons];
	const struct shca_finding *last = finding + SHCA_KEPT_PER_SYNDROME - 1;

	lockdep_assert_held(&checks_lock);

	/* A place is freed with its own check. */
	if (request.place && request.place->check != check->id)
		request.place = NULL;

	for (; finding->sequence; finding++) {
		if (is_repeated_by(finding, owner, subject, request.place, sentence)) {
			finding->count++;
			return;
		}
		if (finding == last) {
			finding->lost++;
			return;
		}
	}

	finding->sequence = ++check->latest;
	finding->time_ns = ktime_get_real_ns();
	finding->count = 1;
	finding->request = request;
	finding->type = subject->type;
	finding->id = subject->id;
	finding->syndrome = syndrome;
	finding->pid = owner->pid;
	strscpy(finding->process, owner->name);
	strscpy(finding->device, log->name);
	strscpy(finding->sentence, sentence);
}

/* Gives a reason to the check of its @owner, unless correct programs cause that reason too. */
void shca_check_record(const struct shca_log *log, const struct shca_owner *owner,
		       const struct shca_subject *subject, enum shca_syndrome syndrome,
		       const struct shca_request *request, const char *sentence)
{
	u8 severity = shca_reason(syndrome)->severity;
	struct shca_check *check;
	unsigned long flags;

	if (severity == SHCA_DROP || severity == SHCA_HARMLESS)
		return;
	/* No WR completes on a failed adapter, so a program must clean up with WRs in flight. */
	if (severity != SHCA_FAILURE && shca_outages(log, owner->check) & SHCA_ADAPTER_OUTAGE)
		return;

	spin_lock_irqsave(&checks_lock, flags);
	check = find_running(owner->check);
	if (check)
		record(check, log, owner, subject, syndrome,
		       request ? *request : (struct shca_request) {}, sentence);
	spin_unlock_irqrestore(&checks_lock, flags);
}

/*
 * Returns the check that covers a context that the current process is opening, with a reference,
 * or NULL. A check that may not cover the process learns only that it has missed one.
 */
struct shca_check *shca_check_join(const struct shca_log *log)
{
	struct shca_check *check;

	if (likely(!READ_ONCE(nr_checks)))
		return NULL;

	guard(rcu)();
	check = find_inherited();
	spin_lock_irq(&checks_lock);
	if (!shca_check_is_running(check)) {
		check = NULL;
	} else if (!may_cover(check)) {
		record(check, log, &(struct shca_owner) {}, &(struct shca_subject) {},
		       SHCA_SYND_UNCHECKED, (struct shca_request) {},
		       "a process with other credentials has opened the adapter");
		check = NULL;
	} else {
		kref_get(&check->holders);
		atomic_inc(&check->nr_contexts);
	}
	spin_unlock_irq(&checks_lock);
	return check;
}

/* Copies the reason whose sequence number follows @after. Returns false if there is none. */
bool shca_check_read(struct shca_check *check, u64 after, struct shca_finding *finding)
{
	bool is_found = false;
	unsigned int i, j;

	spin_lock_irq(&checks_lock);
	for (i = 0; after < check->latest && i < SHCA_NUM_REASONS; i++) {
		for (j = 0; j < SHCA_KEPT_PER_SYNDROME && check->findings[i][j].sequence; j++) {
			if (check->findings[i][j].sequence == after + 1) {
				*finding = check->findings[i][j];
				is_found = true;
			}
		}
	}
	spin_unlock_irq(&checks_lock);
	return is_found;
}

static const struct shca_place *keep_place(struct shca_check *check, const char *file, u64 offset)
{
	size_t size = strlen(file) + 1;
	struct shca_place *place;

	guard(mutex)(&check->places_lock);

	list_for_each_entry(place, &check->places, entry)
		if (place->offset == offset && !strcmp(place->file, file))
			return place;
	if (check->nr_places == MAX_PLACES)
		return NULL;

	place = kmalloc(struct_size(place, file, size), GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);
	if (!place)
		return NULL;

	place->check = check->id;
	place->offset = offset;
	memcpy(place->file, file, size);
	list_add(&place->entry, &check->places);
	check->nr_places++;
	return place;
}

/*
 * Returns the place of the code at @address in the current process, or NULL if that cannot be
 * found now. The process may have exited when its findings are read, so the place names a file.
 */
const struct shca_place *shca_check_place(struct shca_check *check, unsigned long address)
{
	char *buffer __free(kfree) = kmalloc(MAX_PATH, GFP_NOWAIT | __GFP_NOWARN);
	struct mm_struct *mm = current->mm;
	const char *file = ERR_PTR(-ENOENT);
	const struct vm_area_struct *vma;
	u64 offset = 0;

	/* A trapped doorbell may hold mmap_lock already, and must then not wait behind a writer. */
	if (!buffer || !mm || shca_current_check() != check->id || !mmap_read_trylock(mm))
		return NULL;

	vma = vma_lookup(mm, address);
	if (vma && vma->vm_file) {
		file = file_path(vma->vm_file, buffer, MAX_PATH);
		offset = address - vma->vm_start + ((u64)vma->vm_pgoff << PAGE_SHIFT);
	}
	mmap_read_unlock(mm);
	return IS_ERR(file) ? NULL : keep_place(check, file, offset);
}
