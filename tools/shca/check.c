// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl check: runs a command under the checker.
 */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define EXIT_FINDING	66
#define EXIT_SIGNAL	128

#define UPDATE_NS	200000000
/* How often to wait for descendants that outlive the command */
#define LAST_UPDATES	10

static FILE *create_file(const char *path)
{
	FILE *file = path ? fopen(path, "we") : NULL;

	if (path && !file)
		err(EXIT_FAILURE, "cannot write %s", path);
	return file;
}

static void write_report(FILE *file, void (*write)(FILE *file, const struct outcome *outcome),
			 const struct outcome *outcome)
{
	if (!file)
		return;
	write(file, outcome);
	flush_output(file);
}

static pid_t start_command(char **command, const sigset_t *usual_signals)
{
	pid_t parent = getpid(), child = fork();

	if (child < 0)
		err(EXIT_FAILURE, "cannot start %s", command[0]);
	if (child)
		return child;

	/* If shcactl is killed, the command must not go on as if it were still checked. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(EXIT_CANNOT_RUN);
	sigprocmask(SIG_SETMASK, usual_signals, NULL);
	preload_library();
	exec_command(command);
}

/*
 * Runs the command, prints findings as they come, and returns the command's exit status. A check
 * covers only descendants, so shcactl adopts those whose parents have exited.
 */
static int supervise(char **command)
{
	static const int handled[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	const struct timespec interval = { .tv_nsec = UPDATE_NS };
	int result = 0, updates_left = LAST_UPDATES, status;
	sigset_t signals, usual_signals;
	pid_t child, ended;
	siginfo_t info;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&signals, handled[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &usual_signals);
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	child = start_command(command, &usual_signals);
	while ((ended = waitpid(-1, &status, WNOHANG)) >= 0 && updates_left) {
		if (ended && ended == child) {
			result = WIFEXITED(status) ? WEXITSTATUS(status) :
						     EXIT_SIGNAL + WTERMSIG(status);
			child = 0;
		} else if (!ended && sigtimedwait(&signals, &info, &interval) < 0) {
			update_findings();
			updates_left -= !child;
		} else if (!ended && child && info.si_signo != SIGCHLD &&
			   info.si_code != SI_KERNEL) {
			/* The terminal sends its signals to the command itself. */
			kill(child, info.si_signo);
		}
	}
	if (!updates_left)
		warnx("the command has left processes running, which are no longer checked");
	return result;
}

static void warn_if_unused(struct json_object *check)
{
	if (!number_of(check, "contexts"))
		warnx("the command opened no shca device, so nothing was checked");
}

static void run_check(int argc, char **argv)
{
	static const struct option options[] = {
		HELP_OPTION,
		{ "fail-on-notes", no_argument, NULL, 'n' },
		{ "fault", required_argument, NULL, 'f' },
		{ "json", required_argument, NULL, 'J' },
		{ "junit", required_argument, NULL, 'U' },
		{ "late-writes", no_argument, NULL, 'w' },
		{ "no-poison", no_argument, NULL, 'p' },
		{ "seed", required_argument, NULL, 's' },
		{ "suppress", required_argument, NULL, 'x' },
		{}
	};
	const char *json_path = NULL, *junit_path = NULL;
	const char **rules = allocate(argc * sizeof(*rules)), **next_rule = rules;
	struct nlmsghdr *request;
	struct outcome outcome;
	uint32_t flags = 0, seed;
	FILE *json, *junit;
	int option;

	if (getentropy(&seed, sizeof(seed)))
		err(EXIT_FAILURE, "cannot choose a seed");
	outcome.seed = seed;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'n')
			notes_fail = true;
		else if (option == 'f')
			*next_rule++ = optarg;
		else if (option == 'J')
			json_path = optarg;
		else if (option == 'U')
			junit_path = optarg;
		else if (option == 's')
			outcome.seed = number_argument("--seed", 0, UINT64_MAX);
		else if (option == 'x')
			suppress(optarg);
		else
			flags |= option == 'w' ? SHCA_CHECK_LATE_WRITES : SHCA_CHECK_NO_POISON;
	}
	outcome.command = argv + optind;
	if (!outcome.command[0])
		usage_error("a command to check is needed");

	request = request_begin(SHCA_NL_START_CHECK);
	mnl_attr_put_u64(request, SHCA_A_SEED, outcome.seed);
	mnl_attr_put_u64(request, SHCA_A_OPTIONS, flags);
	request_run(NULL);
	add_rules(rules);
	json = create_file(json_path);
	junit = create_file(junit_path);

	warnx("checking with --seed %ju", outcome.seed);
	outcome.command_status = supervise(outcome.command);
	update_findings();
	outcome.faults = judge_rules();
	request_begin(SHCA_NL_GET_CHECK);
	request_run(warn_if_unused);

	outcome.status = outcome.command_status ?: count_failing() ? EXIT_FINDING : EXIT_SUCCESS;
	print_summary(&outcome);
	write_report(json, write_json, &outcome);
	write_report(junit, write_junit, &outcome);
	exit(outcome.status);
}

const struct command check_command = {
	.name = "check",
	.summary = "run a command, and report its misuse of RDMA",
	.help = "Usage: shcactl check [OPTION]... [--] COMMAND [ARGUMENT]...\n"
		"Run COMMAND and its descendants on the least convenient legal adapter, and report\n"
		"misuse that hardware would hide. Exit with the status of COMMAND if that is not 0,\n"
		"else with 66 if there was a finding, else with 0.\n\n"
		"  --seed N          repeat the choices of an earlier run\n"
		"  --fault 'RULE'    inject a fault into COMMAND alone; see 'shcactl fault --help'\n"
		"  --suppress NAMES  ignore these findings or notes, separated by commas\n"
		"  --fail-on-notes   treat notes as findings\n"
		"  --late-writes     let a WRITE complete before the peer's CPU can see its data\n"
		"  --no-poison       do not overwrite the buffers of READs and receives early\n"
		"  --json FILE       write the result to FILE as JSON\n"
		"  --junit FILE      write the result to FILE as JUnit XML\n",
	.runs_command = true,
	.run = run_check,
};
