// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Starting and reading checks. Each check belongs to the netlink socket that has started it.
 */
#include <linux/pid_namespace.h>

#include "control/control.h"
#include "core/share.h"
#include "diag/check.h"

#define MAX_CHECKS	1024
#define KNOWN_OPTIONS	(SHCA_CHECK_NO_POISON | SHCA_CHECK_LATE_WRITES)

/**
 * struct runner - a socket that runs a check
 * @entry: in @runners, which shca_control_lock guards
 * @sk: the socket, with a reference
 * @user: the user whose share of the checks this one counts against
 * @check: the check
 */
struct runner {
	struct list_head entry;
	struct sock *sk;
	kuid_t user;
	struct shca_check *check;
};

static LIST_HEAD(runners);

/* Returns the check that the sender of the netlink request @skb has started, or NULL. */
struct shca_check *shca_check_of_request(const struct sk_buff *skb)
{
	const struct runner *runner;

	lockdep_assert_held(&shca_control_lock);

	list_for_each_entry(runner, &runners, entry)
		if (runner->sk == NETLINK_CB(skb).sk)
			return runner->check;
	return NULL;
}

static void end_checks(bool ends_all)
{
	struct runner *runner, *next;

	guard(mutex)(&shca_control_lock);

	list_for_each_entry_safe(runner, next, &runners, entry) {
		if (!ends_all && !sock_flag(runner->sk, SOCK_DEAD))
			continue;
		list_del(&runner->entry);
		shca_rules_end_check(runner->check->id);
		shca_check_end(runner->check);
		sock_put(runner->sk);
		kfree(runner);
	}
}

static void shca_reap_checks(struct work_struct *work)
{
	end_checks(false);
}

static DECLARE_WORK(reaper, shca_reap_checks);

/* Other programs' sockets come here too, and closing those must not wait for shca_control_lock. */
static int socket_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *notify = data;

	if (event == NETLINK_URELEASE && notify->protocol == NETLINK_GENERIC &&
	    !list_empty(&runners))
		queue_work(system_dfl_wq, &reaper);
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = { .notifier_call = socket_event };

int shca_checks_init(void)
{
	return netlink_register_notifier(&socket_notifier);
}

/* Must run after the netlink family has been unregistered. */
void shca_checks_exit(void)
{
	netlink_unregister_notifier(&socket_notifier);
	cancel_work_sync(&reaper);
	end_checks(true);
}

static bool is_within_limits(kuid_t user)
{
	u32 held = 0, vacant = MAX_CHECKS;
	const struct runner *runner;

	list_for_each_entry(runner, &runners, entry) {
		held += uid_eq(runner->user, user);
		vacant--;
	}
	return vacant && shca_is_within_share(held, vacant);
}

static u64 read_number(const struct genl_info *info, int attribute)
{
	return info->attrs[attribute] ? nla_get_u64(info->attrs[attribute]) : 0;
}

int shca_nl_start_check_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct runner *runner __free(kfree) = kzalloc(sizeof(*runner), SHCA_GFP_CALLER);
	const struct file *socket = NETLINK_CB(skb).sk->sk_socket->file;
	u64 options = read_number(info, SHCA_A_OPTIONS);
	int err = 0;

	if (options & ~KNOWN_OPTIONS) {
		GENL_SET_ERR_MSG(info, "the module does not know an option of the check");
		return -EOPNOTSUPP;
	}
	/* A setuid program can be tricked into writing a request to a socket that it inherits. */
	if (!socket || !uid_eq(socket->f_cred->euid, current_euid()) ||
	    !gid_eq(socket->f_cred->egid, current_egid()))
		return -EPERM;
	if (!runner)
		return -ENOMEM;

	/* The check is large, so allocate it before taking the lock. */
	runner->check = shca_check_start(read_number(info, SHCA_A_SEED), options,
					 ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE) &&
					 netlink_capable(skb, CAP_SYS_PTRACE));
	if (!runner->check)
		return -ENOMEM;

	guard(mutex)(&shca_control_lock);

	runner->user = shca_current_user();
	if (shca_check_of_request(skb)) {
		GENL_SET_ERR_MSG(info, "the socket has a check already");
		err = -EEXIST;
	} else if (!is_within_limits(runner->user)) {
		GENL_SET_ERR_MSG(info, "too many checks are running");
		err = -ENOSPC;
	}
	if (err) {
		shca_check_end(runner->check);
		return err;
	}

	runner->sk = NETLINK_CB(skb).sk;
	sock_hold(runner->sk);
	list_add(&no_free_ptr(runner)->entry, &runners);
	return 0;
}

static bool describe_check(struct sk_buff *skb, const void *object)
{
	const struct shca_check *check = object;

	return shca_put_number(skb, SHCA_A_SEED, check->seed) ||
	       shca_put_number(skb, SHCA_A_OPTIONS, check->options) ||
	       shca_put_number(skb, SHCA_A_CONTEXTS, atomic_read(&check->nr_contexts));
}

int shca_nl_get_check_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct shca_check *check;

	guard(mutex)(&shca_control_lock);

	check = shca_check_of_request(skb);
	return check ? shca_nl_reply(info, describe_check, check) : -ESRCH;
}

/* In a PID namespace, a process has a number only for as long as the process exists. */
static pid_t visible_pid(pid_t pid)
{
	if (task_is_in_init_pid_ns(current))
		return pid;

	guard(rcu)();
	return pid_vnr(find_pid_ns(pid, &init_pid_ns));
}

static bool describe_request(struct sk_buff *skb, const struct shca_request *request)
{
	const struct shca_place *place = request->place;

	return (request->operation && nla_put_string(skb, SHCA_A_OPERATION, request->operation)) ||
	       (request->length && (shca_put_number(skb, SHCA_A_ADDRESS, request->address) ||
				    shca_put_number(skb, SHCA_A_LENGTH, request->length))) ||
	       (place && (nla_put_string(skb, SHCA_A_FILE, place->file) ||
			  shca_put_number(skb, SHCA_A_OFFSET, place->offset)));
}

static bool describe_finding(struct sk_buff *skb, const void *object)
{
	const struct shca_finding *finding = object;
	const struct shca_reason *reason = shca_reason(finding->syndrome);
	pid_t pid = visible_pid(finding->pid);

	return shca_put_number(skb, SHCA_A_SEQUENCE, finding->sequence) ||
	       shca_put_number(skb, SHCA_A_TIME_NS, finding->time_ns) ||
	       shca_put_number(skb, SHCA_A_COUNT, finding->count) ||
	       (finding->lost && shca_put_number(skb, SHCA_A_LOST, finding->lost)) ||
	       (finding->pid && nla_put_string(skb, SHCA_A_PROCESS, finding->process)) ||
	       (pid && shca_put_number(skb, SHCA_A_PID, pid)) ||
	       nla_put_string(skb, SHCA_A_DEVICE, finding->device) ||
	       (finding->type && (nla_put_string(skb, SHCA_A_OBJECT, finding->type) ||
				  shca_put_number(skb, SHCA_A_NUMBER, finding->id))) ||
	       shca_put_number(skb, SHCA_A_SYNDROME, finding->syndrome) ||
	       nla_put_string(skb, SHCA_A_REASON, reason->name) ||
	       nla_put_string(skb, SHCA_A_SEVERITY, shca_severity_name(reason->severity)) ||
	       nla_put_string(skb, SHCA_A_SENTENCE, finding->sentence) ||
	       describe_request(skb, &finding->request);
}

int shca_nl_get_findings_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct nlattr *after = genl_info_dump(cb)->attrs[SHCA_A_SEQUENCE];
	struct shca_finding finding;
	u64 *done = (u64 *)cb->ctx;
	struct shca_check *check;

	guard(mutex)(&shca_control_lock);

	check = shca_check_of_request(cb->skb);
	if (!check)
		return -ESRCH;

	if (!*done && after)
		*done = nla_get_u64(after);
	for (; shca_check_read(check, *done, &finding); ++*done)
		if (shca_nl_dump_one(skb, cb, describe_finding, &finding))
			return -EMSGSIZE;
	return 0;
}
