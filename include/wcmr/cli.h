/* Command-line parsing. */
#ifndef WCMR_CLI_H
#define WCMR_CLI_H

#include "wcmr/pipeline.h"

/* Returns the resolved options, which borrow strings from `argv`. Exits on a usage error, and after
   --help or --version. Sets `active_kernel` if $WCMR_KERNEL names one. */
[[nodiscard]] RunOptions cli_parse(int argc, char **argv);
void cli_free(RunOptions *options);

#endif
