// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finds the real functions behind the wrappers, and the code that calls a verb.
 *
 * This library is not linked against libibverbs or libmlx5, because every process of the command
 * would then load them.
 */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "preload.h"

#define EXIT_NO_SYMBOL	127

/*
 * ASan's runtime insists on being the first library, so that nothing hides its wrappers of the C
 * library. This library hides none of them. ASAN_OPTIONS is not enough to say so, because test
 * drivers often replace that variable.
 */
const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

/* @data points to the start of a file name, and is changed to the path of a library so named. */
static int match_library(struct dl_phdr_info *library, size_t size, void *data)
{
	const char *name = basename(library->dlpi_name), **text = data;
	size_t length = strlen(*text);

	/* A Python wheel renames the libraries that it bundles, such as to libmlx5-0a1b2c.so.1. */
	if (strncmp(name, *text, length) || (name[length] != '.' && name[length] != '-'))
		return false;
	/* libmlx5-rdmav34.so is a link to libmlx5.so.1, so either name will do. */
	*text = library->dlpi_name;
	return true;
}

/*
 * RTLD_NEXT does not find a library that only a plug-in uses, so search the loaded libraries. The
 * handle is never closed, which keeps the library and the cached address valid.
 */
void *resolve(struct symbol *symbol)
{
	const char *path = strncmp(symbol->name, "mlx5", 4) ? "libibverbs" : "libmlx5";
	void *address = __atomic_load_n(&symbol->address, __ATOMIC_ACQUIRE), *library = NULL, *next;
	int saved_errno = errno;

	if (address)
		return address;

	if (dl_iterate_phdr(match_library, &path))
		library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	/* Another preloaded library may wrap the same function, usually without a version. */
	next = dlsym(RTLD_NEXT, symbol->name);
	if (library && (!next || next == dlsym(library, symbol->name)))
		next = dlvsym(library, symbol->name, symbol->version);
	if (!next)
		errx(EXIT_NO_SYMBOL, "shcactl check cannot find %s@%s", symbol->name,
		     symbol->version);

	__atomic_store_n(&symbol->address, next, __ATOMIC_RELEASE);
	errno = saved_errno;
	return next;
}

/*
 * Without optimization, a compiler does not inline ibv_post_send() and its kin, so @caller is in
 * the program's copy of that function and names no line of the program. Such a copy calls through
 * a register, has a frame pointer, and returns at once. Recognize that code, and return the address
 * that it is about to return to. @frame is the frame of the hook.
 */
uintptr_t skip_inline_verb(uintptr_t caller, const uintptr_t *frame)
{
#ifdef __x86_64__
	const uint8_t *code = (const uint8_t *)caller;
	const uintptr_t *outer = (const uintptr_t *)frame[0];

	/* call *%reg */
	if (code[-2] != 0xff || (code[-1] & 0xf8) != 0xd0)
		return caller;
	/* GCC: leave; ret */
	if (code[0] == 0xc9 && code[1] == 0xc3)
		return outer[1];
	/* Clang: add $N,%rsp; pop %rbp; ret */
	if (code[0] == 0x48 && code[1] == 0x83 && code[2] == 0xc4 && code[4] == 0x5d &&
	    code[5] == 0xc3 && (uintptr_t)outer == (uintptr_t)(frame + 2) + code[3])
		return outer[1];
#elif defined(__aarch64__)
	const uint32_t *code = (const uint32_t *)caller;
	const uintptr_t *outer = (const uintptr_t *)frame[0];

	/* GCC: blr xN; ldp x29, x30, [sp], #N; ret */
	if ((code[-1] & 0xfffffc1f) == 0xd63f0000 && (code[0] & 0xffc07fff) == 0xa8c07bfd &&
	    code[1] == 0xd65f03c0)
		return outer[1];
#endif
	return caller;
}
