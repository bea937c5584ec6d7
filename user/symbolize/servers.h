/* debuginfod, through elfutils' client library, which is loaded only when it is needed. */
#pragma once

#include <stdbool.h>

/* A zeroed one is ready. */
struct servers {
	void *client;
	int (*find)(void *client, const unsigned char *id, int id_bytes, char **path);
	void (*end)(void *client);
	bool given_up;
	char *trouble; /* the first failure other than a file that no server has, as a warning */
};

/* The path of the debug file in the client's cache, for the caller to free; or NULL. */
char *servers_fetch(struct servers *servers, const char *build_id);
void servers_clear(struct servers *servers);
