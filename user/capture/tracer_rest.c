#include "capture/tracer_rest.h"

#include "base/log.h"
#include "base/text.h"
#include "tracer.skel.h"

static void detach_all(struct tracer *tracer)
{
	array_for_each(link, &tracer->links)
		bpf_link__destroy(*link);
	tracer->links.count = 0;
}

static int attach(struct tracer *tracer, const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach(program);

	if (!link)
		return log_error(negative_errno(),
				 "cannot attach to %s again: %m. Run `mtrace-start check`.",
				 path_name(bpf_program__section_name(program)));
	array_push(&tracer->links, link);
	return 0;
}

void tracer_rest(struct tracer *tracer)
{
	/* The new link first, so that no exec goes unseen. */
	struct bpf_link *link = bpf_program__attach(tracer->bpf->progs.on_exec);

	detach_all(tracer);
	if (link)
		array_push(&tracer->links, link);
}

int tracer_wake(struct tracer *tracer)
{
	struct tracer_bpf *bpf = tracer->bpf;
	struct bpf_program *program;
	int r = 0;

	detach_all(tracer);
	bpf_object__for_each_program(program, bpf->obj)
		if (r == 0 && bpf_program__autoload(program) && bpf_program__autoattach(program) &&
		    starts_with(bpf_program__section_name(program), "raw_tp/"))
			r = attach(tracer, program);
	return r;
}
