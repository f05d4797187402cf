/* seal STORE: gives a store that was tampered with the right checksum, as anyone could. */
#include "tests/tools/seal.h"

int main(int count, char **arguments)
{
    return count != 2 || !seal(arguments[1]);
}
