#include "kontrak/io/descriptors.h"

#include <errno.h>
#include <sys/resource.h>

/* The standard three, the loop's, libcurl's own, a listener, and a few for a request or a command. */
enum { FEWEST_DESCRIPTORS = 16 };

const char descriptors_are_too_few[] = "kontrak has too few file descriptors; raise ulimit -n";

int descriptors_check_limit(struct error *err)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < FEWEST_DESCRIPTORS)
        return error_set(err, "%s", descriptors_are_too_few);
    return 0;
}

bool descriptors_ran_out(int error_number)
{
    return error_number == EMFILE || error_number == ENFILE;
}
