// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * launch ROOT DIRECTORY [NAME=VALUE]... -- COMMAND...
 *
 * Starts the guest's command in a session of its own, with exactly the given environment. A script
 * would not do, because ROOT may lack the programs that it needs, or even a shell.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#define EXIT_GUEST_FAILED	125
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127

/* Otherwise every guest that is resumed from one snapshot would draw the same random numbers. */
static void reseed(void)
{
	int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);

	if (fd < 0 || ioctl(fd, RNDRESEEDCRNG))
		err(EXIT_GUEST_FAILED, "cannot renew the random numbers");
}

/* After a plain chroot() the kernel would refuse to create user namespaces. */
static void enter_root(const char *root)
{
	if (unshare(CLONE_NEWNS) || chdir(root) || mount(".", "/", NULL, MS_MOVE, NULL) ||
	    chroot("."))
		err(EXIT_GUEST_FAILED, "cannot enter %s", root);
}

int main(int argc, char **argv)
{
	char **command = argv + 3;

	if (argc < 5)
		errx(EXIT_GUEST_FAILED, "too few arguments");
	reseed();
	if (strcmp(argv[1], "/"))
		enter_root(argv[1]);
	if (chdir(argv[2]))
		err(EXIT_GUEST_FAILED, "cannot change to %s", argv[2]);

	/* This fails on a terminal, where the process already leads a session. */
	setsid();
	/* A shell ignores these signals in what it starts in the background. */
	signal(SIGINT, SIG_DFL);
	signal(SIGQUIT, SIG_DFL);

	environ = command;
	while (strcmp(*command, "--"))
		command++;
	*command++ = NULL;
	execvp(command[0], command);
	program_invocation_short_name = "shca";
	err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", command[0]);
}
