// Preloaded into Wine, to keep LLVM from taking over its signals.
//
// Wine ends a process's threads with SIGQUIT. Once PoCL has compiled a kernel, LLVM's handler would
// get that signal instead, and turn a clean exit into a crash. Windows has no such signals.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <string.h>

int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    static int (*real)(int, const struct sigaction *, struct sigaction *);
    if (!real) real = dlsym(RTLD_NEXT, "sigaction");
    Dl_info caller;
    int is_llvm = dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libLLVM");
    return real(number, is_llvm ? NULL : action, old);
}
