/* C++ names. */
#pragma once

#include <stdbool.h>

/* The name as written in the source, with its parameters; or a copy. The caller frees it. */
char *demangle(const char *symbol);

/*
 * Whether the user means `symbol` by `spelling`: its mangled name, its plain name with parameters
 * (spaces do not matter), or its plain name alone, which every overload matches. Compiler-made
 * fragments such as `.cold` never match a plain name. Quick for the many symbols that do not.
 */
bool symbol_matches(const char *symbol, const char *spelling);
