/* Compiling a request's source, and those that it links. Each outcome is `compilation->result`. */
#pragma once

#include "compile/compilation.h"
#include "compile/linker.h"

/* Sets the main invocation's `link`, and the options that this implies. */
bool sources_choose_link(struct compilation *compilation, struct error *err);
/* To device code. Returns that of the linked sources, for the linker. */
struct linker_units sources_compile(struct compilation *compilation, bool sees_files);
/* To a host library, link included. */
void sources_compile_library(struct compilation *compilation);
