#include "capture/session.h"

#include "base/alloc.h"

int capture_open(const struct capture_options *options, struct capture **out)
{
	auto_drop(capture) struct capture *capture = xnew(struct capture);
	int r = tracer_open(&capture->tracer, options);

	if (r < 0)
		return r;
	capture->options = options;
	*out = take_ptr(capture);
	return 0;
}

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	tracer_close(&capture->tracer);
	files_clear(&capture->files);
	free(capture);
}

bool capture_can_count(const struct capture *capture)
{
	return capture->tracer.alloc_program >= 0;
}
