#include "kontrak/io/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const char descriptors_are_too_few[] = "kontrak has too few file descriptors; raise ulimit -n";

bool descriptors_are_free(size_t count)
{
    if (count == 0)
        return true;
    int taken = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

    if (taken < 0)
        return false;
    bool are_free = descriptors_are_free(count - 1);

    close(taken);
    return are_free;
}

bool descriptors_ran_out(int error_number)
{
    return error_number == EMFILE || error_number == ENFILE;
}
