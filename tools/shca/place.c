// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Turns an offset in a program or library into a function and a source line, with addr2line.
 */
#include <fcntl.h>
#include <linux/elf.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

/* Returns the virtual address at which the ELF file @path loads @offset, or 0. */
static uintmax_t address_of(const char *path, uintmax_t offset)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uintmax_t address = 0;
	struct elf64_hdr header;
	struct elf64_phdr segment;

	if (fd < 0)
		return 0;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		header.e_phnum = 0;
	for (unsigned int i = 0; i < header.e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)) ==
		    sizeof(segment) &&
		    segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			address = offset - segment.p_offset + segment.p_vaddr;
	close(fd);
	return address;
}

/* Starts addr2line, and returns its output. The output is empty if addr2line is not installed. */
static FILE *start_addr2line(const char *path, uintmax_t address, pid_t *child)
{
	char number[sizeof("0xffffffffffffffff")];
	char * const arguments[] = { "addr2line", "-Cfie", (char *)path, number, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	snprintf(number, sizeof(number), "%#jx", address);
	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_FAILURE, "cannot create a pipe");

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ))
		*child = 0;
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	return fdopen(ends[0], "r");
}

/*
 * addr2line prints a function and then "SOURCE:LINE" for each inlined call, from the innermost
 * outwards. ibv_post_send() is itself inlined from a header of rdma-core, so skip those headers.
 */
static void read_frames(FILE *output, struct json_object *record)
{
	char *function = NULL, *source = NULL, *colon;
	size_t function_size = 0, source_size = 0;

	while (getline(&function, &function_size, output) > 0 &&
	       getline(&source, &source_size, output) > 0) {
		if (strstr(source, "/include/infiniband/") || strstr(source, "/include/rdma/"))
			continue;

		function[strcspn(function, "\n")] = '\0';
		if (*function != '?')
			set_text(record, "function", function);
		colon = strrchr(source, ':');
		if (colon && atoi(colon + 1) > 0) {
			*colon = '\0';
			set_text(record, "source", source);
			set_number(record, "line", atoi(colon + 1));
		}
		break;
	}
	free(function);
	free(source);
}

void resolve_place(struct json_object *record)
{
	const char *path = text_of(record, "file");
	/* The offset is that of the next instruction, which can belong to the next line. */
	uintmax_t address = path ? address_of(path, number_of(record, "offset") - 1) : 0;
	FILE *output;
	pid_t child;

	if (!address)
		return;

	output = start_addr2line(path, address, &child);
	read_frames(output, record);
	fclose(output);
	if (child)
		waitpid(child, NULL, 0);
}
