// An OpenCL.dll for Wine that can share with OpenGL, which Wine's own cannot.
//
// It passes each call to the Linux library, where the test driver does the sharing. Wine's WGL
// context is a GLX one underneath, so it checks the WGL handles in a property list and swaps them
// for GLX's. `calls.h` has a CALL(name) for each function that is passed on as it is.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windef.h>
#include <wingdi.h>

enum { GL_CONTEXT = 0x2008, GLX_DISPLAY = 0x200A, WGL_HDC = 0x200B, MOST_WORDS = 32 };

// Every argument is an integer or a pointer, and no function takes more than 14. Both calling
// conventions let a function ignore the extra ones.
typedef uintptr_t word;
#define PARAMETERS \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, word m, word n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n
typedef word (*function)(PARAMETERS);

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "opencl.c: %s\n", problem);
    abort();
}

static void *find(const char *library, const char *name) {
    void *found = dlsym(dlopen(library, RTLD_NOW), name);
    require(found != NULL, name);
    return found;
}

static word call(const char *name, PARAMETERS) {
    return ((function)find("libOpenCL.so.1", name))(ARGUMENTS);
}

static word from_glx(const char *name) {
    return ((word(*)(void))find("libGL.so.1", name))();
}

// Copies a property list to `out`, with GLX's handles for WGL's.
static word translated(word list, word *out) {
    const word *in = (const word *)list;
    int at = 0;
    for (; in && in[at]; at += 2) {
        require(at + 2 < MOST_WORDS, "too many properties");
        require(in[at] != GLX_DISPLAY, "a GLX display on Windows");
        out[at] = in[at];
        out[at + 1] = in[at + 1];
        if (in[at] == GL_CONTEXT) {
            require(in[at + 1] == (word)wglGetCurrentContext(), "not the current WGL context");
            out[at + 1] = from_glx("glXGetCurrentContext");
        } else if (in[at] == WGL_HDC) {
            require(in[at + 1] == (word)wglGetCurrentDC(), "not the current device context");
            out[at] = GLX_DISPLAY;
            out[at + 1] = from_glx("glXGetCurrentDisplay");
        }
    }
    out[at] = 0;
    return in ? (word)out : 0;
}

#define CALL(name) \
    word WINAPI bridge_##name(PARAMETERS) { return call(#name, ARGUMENTS); }
#include "calls.h"

word WINAPI bridge_clCreateContext(PARAMETERS) {
    word properties[MOST_WORDS];
    a = translated(a, properties);
    return call("clCreateContext", ARGUMENTS);
}

static function gl_context_info;

static word WINAPI bridge_gl_context_info(PARAMETERS) {
    word properties[MOST_WORDS];
    a = translated(a, properties);
    return gl_context_info(ARGUMENTS);
}

// Any other extension's function would have the wrong calling convention.
word WINAPI bridge_clGetExtensionFunctionAddressForPlatform(PARAMETERS) {
    if (strcmp((const char *)b, "clGetGLContextInfoKHR") != 0) return 0;
    gl_context_info = (function)call("clGetExtensionFunctionAddressForPlatform", ARGUMENTS);
    return gl_context_info ? (word)bridge_gl_context_info : 0;
}
