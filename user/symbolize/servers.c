#include "symbolize/servers.h"

#include <dlfcn.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/interrupt.h"
#include "base/log.h"

#ifdef STATIC_BUILD
static const char *load_client(struct servers *servers __attribute__((unused)))
{
	return "a static build cannot load libdebuginfod. Use a dynamic one, or fetch the files "
	       "with debuginfod-find and give its cache to --debug-dir";
}
#else
static int stop_if_interrupted(void *client __attribute__((unused)),
			       long done __attribute__((unused)), long all __attribute__((unused)))
{
	return interrupt_signal();
}

/* Returns NULL, or what is wrong. The library stays loaded, as its TLS libraries expect. */
static const char *load_client(struct servers *servers)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);

	if (!library)
		return "libdebuginfod is not installed. Install it (Debian: libdebuginfod1)";

	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*on_progress)(void *, int (*)(void *, long, long)) =
		dlsym(library, "debuginfod_set_progressfn");

	servers->find = dlsym(library, "debuginfod_find_debuginfo");
	servers->end = dlsym(library, "debuginfod_end");
	if (begin && on_progress && servers->find && servers->end)
		servers->client = begin();
	if (!servers->client)
		return "libdebuginfod does not start. Check it with debuginfod-find";
	on_progress(servers->client, stop_if_interrupted);
	log_info("asking the servers in DEBUGINFOD_URLS for debug files; unset it to skip this");
	return NULL;
}
#endif

char *servers_fetch(struct servers *servers, const char *build_id)
{
	if (!servers->client && !servers->given_up) {
		const char *cause = load_client(servers);

		if (cause)
			servers->trouble = xasprintf("DEBUGINFOD_URLS is not used: %s.", cause);
		servers->given_up = cause;
	}
	if (!servers->client || servers->given_up)
		return NULL;

	char *path = NULL;
	/* A length of 0 says that the id is in hexadecimal. */
	auto_close int fd =
		servers->find(servers->client, (const unsigned char *)build_id, 0, &path);

	if (fd >= 0)
		return path;
	/* Each further module would wait as long. Other failures are quick, and spare the cache. */
	servers->given_up = fd == -ETIME;
	if (fd != -ENOENT && !servers->trouble && !interrupt_signal())
		servers->trouble = xasprintf("Debug files could not be fetched: %s. Check "
					     "DEBUGINFOD_URLS, or unset it.",
					     strerror(-fd));
	return NULL;
}

void servers_clear(struct servers *servers)
{
	if (servers->client)
		servers->end(servers->client);
	free(servers->trouble);
	*servers = (struct servers){};
}
