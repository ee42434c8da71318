// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * plugin_host PLUGIN [ARGUMENT...]: a program that does not use libibverbs itself. It calls main()
 * of PLUGIN, which it loads in the way that UCX loads its modules.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

#include <infiniband/verbs.h>

#pragma weak ibv_open_device

int main(int argc, char **argv)
{
	int (*plugin_main)(int argc, char **argv);
	void *plugin;

	if (dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD) || ibv_open_device ||
	    dlsym(RTLD_DEFAULT, "ibv_open_device"))
		errx(EXIT_FAILURE, "libibverbs seems to be loaded already");

	plugin = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
	plugin_main = plugin ? dlsym(plugin, "main") : NULL;
	if (!plugin_main)
		errx(EXIT_FAILURE, "%s", dlerror());
	return plugin_main(argc - 1, argv + 1);
}
