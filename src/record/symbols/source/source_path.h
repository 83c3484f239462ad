// One spelling for a source file's path, however its compiler was given it.
#pragma once

// Joins the parts that debug information has for a file; an absolute part discards those before it. The
// result has no "." and no ".." that can be taken out. It is relative only if all the parts are.
char *source_path_join(const char *build_folder, const char *folder, const char *name);
