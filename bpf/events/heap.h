/* The part of events.h about the allocator's system calls. */
#pragma once
