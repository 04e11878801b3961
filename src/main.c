#include "wcmr/cli.h"
#include "wcmr/pipeline.h"

int main(int argc, char **argv) {
    process_init();
    RunOptions options = cli_parse(argc, argv);
    const RunStats stats = run_pipeline(&options, nullptr);
    if (options.stats)
        print_stats(&stats);
    cli_free(&options);
    return 0;
}
