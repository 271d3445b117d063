/* This folder stands in for GLib, which has no build for a browser. It has only what the sources in
 * web/meson.build call, and leaves to wasi-libc and to host.js whatever those can do already. */
#ifndef OCCPLAN_RUNTIME_HOST_H
#define OCCPLAN_RUNTIME_HOST_H

#define FROM_HOST(name) __attribute__((import_module("host"), import_name(#name)))
#define TO_HOST(name) __attribute__((export_name(#name)))

/* Nothing is freed by itself. What was allocated since the last keep is dropped together. */
void keep_allocations(void);
void drop_allocations(void);

#endif
