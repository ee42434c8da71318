// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Writing files, running the stock programs that a cluster is built with, and waiting.
 */
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cluster.h"

#define MAX_WORDS	24
#define PAUSE_US	20000

void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	if (!file || fputs(text, file) == EOF || fclose(file))
		err(EXIT_FAILURE, "cannot write %s", path);
}

/* Returns the contents of a text file. */
char *read_file(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t size;

	if (!file)
		err(EXIT_FAILURE, "cannot read %s", path);
	if (getdelim(&text, &size, '\0', file) < 0)
		text = copy_text("");
	fclose(file);
	return text;
}

bool exists(const char *path)
{
	return !access(path, F_OK);
}

bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Returns whether @child has exited with status 0. */
bool wait_for_child(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && !status;
}

/* Runs a program, and says so if it fails. No shell is involved: the words are split at spaces. */
bool try_run(const char *format, ...)
{
	char *line, *rest, *words[MAX_WORDS + 1] = {};
	va_list arguments;
	pid_t child;
	int error;

	va_start(arguments, format);
	if (vasprintf(&line, format, arguments) < 0)
		err(EXIT_FAILURE, "cannot get memory for a command");
	va_end(arguments);

	rest = copy_text(line);
	for (int i = 0; i < MAX_WORDS; i++)
		words[i] = strsep(&rest, " ");

	error = posix_spawnp(&child, words[0], NULL, NULL, words, environ);
	if (error) {
		warnx("cannot run %s: %s", words[0], strerror(error));
	} else if (!wait_for_child(child)) {
		warnx("'%s' has failed", line);
		error = -1;
	}
	free(words[0]);
	free(line);
	return !error;
}

bool pause_before(time_t deadline)
{
	usleep(PAUSE_US);
	return time(NULL) <= deadline;
}
