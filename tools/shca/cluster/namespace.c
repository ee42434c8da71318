// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Creating and entering the namespaces of the hosts.
 *
 * The kernel gives a user every capability in a user namespace that the user has created. So if the
 * hosts belong to such a namespace, its user can enter them with no help from root. The namespace
 * maps only that user and one group, so the capabilities give no access to anything else.
 */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <linux/securebits.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cluster.h"

/* Our end of the socket on which the latest holder waits */
static int holder_socket;

static void join(const char *path, int type)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || setns(fd, type))
		err(EXIT_FAILURE, "cannot enter the namespace %s", path);
	close(fd);
}

static void bind_path(const char *from, const char *to)
{
	if (mount(from, to, NULL, MS_BIND | MS_REC, NULL))
		err(EXIT_FAILURE, "cannot mount %s on %s", from, to);
}

/*
 * The user has power over every process in the user namespace, so none of them may be root's. The
 * capabilities last until the process is in that namespace, because distributions such as Ubuntu
 * restrict user namespaces that are created without them.
 */
static void become_user(void)
{
	if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) || setgroups(0, NULL) ||
	    setgid(cluster.group) || setuid(cluster.user))
		err(EXIT_FAILURE, "cannot become user %u", cluster.user);
}

static void unshare_user(void)
{
	become_user();
	if (unshare(CLONE_NEWUSER))
		err(EXIT_FAILURE, "cannot create a user namespace; see user.max_user_namespaces");
}

static void unshare_host(const char *name)
{
	if (cluster.user) {
		become_user();
		join(USER_NAMESPACE, CLONE_NEWUSER);
	}
	if (unshare(CLONE_NEWNET | CLONE_NEWUTS) || sethostname(name, strlen(name)))
		err(EXIT_FAILURE, "cannot create the namespaces of %s", name);
}

/*
 * Returns a child in the new namespaces of @host, or with NULL in a new user namespace. The child
 * stays until it is killed or this process ends.
 */
static pid_t start_holder(const struct host *host)
{
	int ends[2];
	pid_t child;
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		err(EXIT_FAILURE, "cannot create a socket");
	child = fork();
	if (child < 0)
		err(EXIT_FAILURE, "cannot start a process");
	if (!child) {
		dup2(ends[1], STDIN_FILENO);
		closefrom(STDERR_FILENO + 1);
		if (host)
			unshare_host(host->name);
		else
			unshare_user();
		_exit(write(STDIN_FILENO, "", 1) != 1 || read(STDIN_FILENO, &byte, 1));
	}

	close(ends[1]);
	if (read(ends[0], &byte, 1) != 1)
		exit(EXIT_FAILURE);
	holder_socket = ends[0];
	return child;
}

/* Keeps a namespace of @holder alive by mounting it on @path, and ends the holder. */
static void keep_namespace(pid_t holder, const char *type, const char *path)
{
	write_file(path, "");
	bind_path(format_text("/proc/%d/ns/%s", holder, type), path);
	kill(holder, SIGKILL);
	wait_for_child(holder);
	close(holder_socket);
}

static void map_id(pid_t holder, const char *map, unsigned int id)
{
	write_file(format_text("/proc/%d/%s", holder, map), format_text("%u %u 1\n", id, id));
}

void create_namespaces(void)
{
	pid_t holder;

	if (cluster.user) {
		holder = start_holder(NULL);
		/* Otherwise the user could drop a group that denies access to a file. */
		write_file(format_text("/proc/%d/setgroups", holder), "deny");
		map_id(holder, "uid_map", cluster.user);
		map_id(holder, "gid_map", cluster.group);
		keep_namespace(holder, "user", USER_NAMESPACE);
	}

	for_each_ip_host() {
		holder = start_holder(host);
		must_run("ip netns attach %s %d", host->name, holder);
		keep_namespace(holder, "uts", format_text(UTS_NAMESPACE, host->name));
	}
}

/* A killed "ip netns" can leave an empty file in place of a namespace. */
bool has_network(const char *name)
{
	struct statfs system;

	return !statfs(format_text(NET_NAMESPACE, name), &system) && system.f_type == NSFS_MAGIC;
}

/* Moves root to the network namespace @name, or with NULL back to where it has come from. */
void enter_network(const char *name)
{
	static const char *home;

	if (!home)
		home = format_text("/proc/self/fd/%d",
				   open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC));
	join(name ? format_text(NET_NAMESPACE, name) : home, CLONE_NEWNET);
}

/* Passes a capability in the hosts' user namespace on to the command and its descendants. */
static void keep_capability(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets))
		err(EXIT_FAILURE, "cannot read the capabilities");
	sets[CAP_TO_INDEX(capability)].inheritable |= CAP_TO_MASK(capability);
	if (syscall(SYS_capset, &header, sets) ||
	    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0))
		err(EXIT_FAILURE, "cannot keep capability %d on the hosts", capability);
}

static void enter_user_namespace(void)
{
	if (!is_same_file("/proc/self/ns/user", USER_NAMESPACE))
		join(USER_NAMESPACE, CLONE_NEWUSER);
	/*
	 * A process cannot enter the user namespace that it is in, and regain its capabilities that
	 * way. So it must keep this one to get from one host to another, as mpirun does.
	 */
	keep_capability(CAP_SYS_ADMIN);
	/* These are for programs such as ip, tc and tcpdump. */
	keep_capability(CAP_NET_ADMIN);
	keep_capability(CAP_NET_RAW);
}

/* sysfs shows the interfaces and adapters of the network namespace from which it was mounted. */
static void mount_sysfs(void)
{
	/* cgroups, tracing and the like are mounted below these directories. */
	static const char * const kept[] = { "fs", "kernel" };
	int old = open("/sys", O_PATH | O_CLOEXEC);

	if (old < 0)
		err(EXIT_FAILURE, "cannot open /sys");

	if (!mount("sysfs", "/sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL)) {
		for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
			bind_path(format_text("/proc/self/fd/%d/%s", old, kept[i]),
				  format_text("/sys/%s", kept[i]));
	} else if (errno != EBUSY) {
		/* EBUSY means that the caller is on this host already, and so has its sysfs. */
		err(EXIT_FAILURE, "cannot mount /sys");
	}
	close(old);
}

void enter_host(const struct host *host)
{
	if (geteuid())
		enter_user_namespace();
	join(format_text(NET_NAMESPACE, host->name), CLONE_NEWNET);
	join(format_text(UTS_NAMESPACE, host->name), CLONE_NEWUTS);

	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_SLAVE | MS_REC, NULL))
		err(EXIT_FAILURE, "cannot create a mount namespace");
	mount_sysfs();
	bind_path(HOSTS_FILE, "/etc/hosts");
	/* UCX uses shared memory, and not the adapters, between processes with one boot ID. */
	bind_path(format_text(BOOT_ID, host->name), "/proc/sys/kernel/random/boot_id");
}
