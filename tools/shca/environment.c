// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finds the library that is built from preload/, and has a checked command load it.
 */
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

/* Returns the absolute path of @directory/@name if that file exists, or else NULL. */
static char *find_in(const char *directory, const char *name)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return access(path, R_OK) ? NULL : realpath(path, NULL);
}

/* shcactl may run from its build directory, from an installed tree that was moved, or as a copy. */
static char *find_library(void)
{
	char self[PATH_MAX], *library = NULL;

	if (realpath("/proc/self/exe", self)) {
		const char *directory = dirname(self);

		library = find_in(directory, PRELOAD) ?:
			  find_in(directory, "../" PRELOAD_DIR "/" PRELOAD);
	}
	return library ?: find_in(PREFIX, PRELOAD_DIR "/" PRELOAD);
}

static void prepend(const char *variable, const char *item)
{
	const char *rest = getenv(variable) ?: "";
	char *value = format_text("%s%s%s", item, *rest ? ":" : "", rest);

	if (setenv(variable, value, true))
		err(EXIT_FAILURE, "cannot set %s", variable);
	free(value);
}

void preload_library(void)
{
	static const char consequence[] =
		"so findings will lack their source lines, and some will be missed";
	char *library = find_library();

	if (!library) {
		warnx("cannot find %s/%s/%s, %s", PREFIX, PRELOAD_DIR, PRELOAD, consequence);
	} else if (strpbrk(library, " :")) {
		warnx("LD_PRELOAD cannot hold the space or colon in '%s', %s", library,
		      consequence);
	} else {
		/* The library must come first to see the program's own return addresses. */
		prepend("LD_PRELOAD", library);
		/* A program's own __asan_default_options() hides the one in the library. */
		prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
	}
	free(library);
}
