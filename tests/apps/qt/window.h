/* The one function of a plugin that draws a Qt Quick window. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Runs the event loop, and calls `on_frame` from each frameSwapped. */
int window_run(int argc, char **argv, void (*on_frame)(void));

#ifdef __cplusplus
}
#endif
